#include "sim/sharing/shared_links.hpp"

#include <algorithm>
#include <cmath>

namespace foresim::sim {
namespace {

// A change that reaches fewer flows than this is cheap to solve at once.
constexpr std::size_t wide_ripple = 32;

}  // namespace

SharedLinks::SharedLinks(Engine& engine)
    : engine_(engine),
      on_settle_(engine.handler<&SharedLinks::settle>(this)),
      on_first_finish_(engine.handler<&SharedLinks::reach_first_finish, &SharedLinks::fetch>(this)),
      on_alarm_(engine.handler<&SharedLinks::ring>(this)),
      on_rested_(engine.handler<&SharedLinks::wake>(this)) {}

SharedLinks::LinkId SharedLinks::add_link(double capacity_per_second) {
  unlimited_.push_back(std::isinf(capacity_per_second));
  any_unlimited_ = any_unlimited_ || unlimited_.back();
  return solver_.add_link(capacity_per_second);
}

void SharedLinks::start(std::span<const LinkId> route, double amount, Signal done) {
  if (any_unlimited_) {
    limiting_.clear();
    std::ranges::copy_if(route, std::back_inserter(limiting_),
                         [&](LinkId link) { return !unlimited_[link]; });
    route = limiting_;
  }
  if (route.empty() || amount <= 0) {
    engine_.soon(done);
    return;
  }
  const MaxMin::FlowId flow = solver_.add_flow(route);
  if (flow >= progress_.size()) progress_.resize(flow + 1);
  // Field by field: a whole struct is built on the stack, and reading it back stalls.
  Progress& progress = progress_[flow];
  progress.left = amount;
  progress.rate = solver_.rate(flow);
  progress.began = progress.since = engine_.now();
  progress.finish = Duration::max();
  progress.done = done;
  progress.moved = false;
  if (progress.rate > 0) {
    plan_finish(flow);
  } else {
    note_change();
  }
}

// Most flows keep their first rate, and need no place among the deadlines that can move.
void SharedLinks::plan_finish(MaxMin::FlowId flow) {
  Progress& progress = progress_[flow];
  const bool first = progress.finish == Duration::max();
  // A flow that looks endless at this rate may yet speed up.
  progress.finish =
      engine_.now() + std::min(from_seconds(progress.left / progress.rate), 2 * trace::max_time);
  progress.moved = !first || progress.finish > trace::max_time;
  if (progress.moved) {
    finishes_.set(flow, progress.finish);
    note_change();
  } else {
    engine_.at(progress.finish, on_first_finish_(flow));
  }
}

void SharedLinks::note_change() {
  if (!std::exchange(changed_, true)) engine_.before_time_moves(on_settle_(0));
}

void SharedLinks::settle(std::uint32_t) {
  if (solver_.needs_solving()) solve();
  changed_ = false;
  if (!finishes_.empty() && finishes_.earliest() < alarm_) {
    alarm_ = finishes_.earliest();
    engine_.after(alarm_ - engine_.now(), on_alarm_(0));
  }
}

void SharedLinks::solve() {
  const Duration now = engine_.now();
  lifetimes_.clear();
  for (const MaxMin::FlowId flow : solver_.solve()) {
    Progress& progress = progress_[flow];
    if (const double rate = solver_.rate(flow); rate != progress.rate) {
      progress.left = std::max(progress.left - progress.rate * to_seconds(now - progress.since), 0.0);
      progress.rate = rate;
      progress.since = now;
      plan_finish(flow);
    }
    if (progress.began < now) lifetimes_.push_back(progress.finish - progress.began);
  }
  if (lifetimes_.size() >= wide_ripple && engine_.tolerance() > 0) rest();
}

void SharedLinks::rest() {
  const auto middle = lifetimes_.begin() + std::ssize(lifetimes_) / 2;
  std::ranges::nth_element(lifetimes_, middle);
  const Duration until = engine_.now() + scaled(std::min(*middle, trace::max_time), engine_.tolerance());
  solver_.rest();
  if (until >= rest_ends_) return;
  rest_ends_ = until;
  engine_.at(until, on_rested_(0));
}

void SharedLinks::wake(std::uint32_t) {
  if (engine_.now() != rest_ends_) return;  // an earlier end took this one's place
  rest_ends_ = Duration::max();
  solver_.wake();
  note_change();
}

void SharedLinks::reach_first_finish(MaxMin::FlowId flow) {
  // The flow may have moved its finish since, or ended and left its number to another.
  if (!progress_[flow].moved && progress_[flow].finish == engine_.now()) finish(flow);
}

void SharedLinks::fetch(MaxMin::FlowId flow) const {
  solver_.prefetch_links(flow);
  engine_.fetch(progress_[flow].done);
}

void SharedLinks::ring(std::uint32_t) {
  if (engine_.now() != alarm_) return;  // an earlier alarm took this one's place
  alarm_ = Duration::max();
  note_change();
  while (!finishes_.empty() && finishes_.earliest() <= engine_.now()) finish(finishes_.pop());
}

void SharedLinks::finish(MaxMin::FlowId flow) {
  progress_[flow].finish = Duration::max();
  solver_.remove_flow(flow);
  if (solver_.needs_solving()) note_change();
  engine_.raise(progress_[flow].done);
}

}  // namespace foresim::sim
