#include "steps/steps.hpp"

#include <algorithm>
#include <set>

namespace foresim::steps {
namespace {

constexpr std::size_t calls_in_a_window = 1U << 16U;

}  // namespace

double Steps::runtime_with(std::uint64_t steps, Duration runtime) const {
  return std::max(
      to_seconds(runtime) + (static_cast<double>(steps) - static_cast<double>(count)) * to_seconds(step),
      to_seconds(startup));
}

// A master, a worker, and both ends of a pipeline or a tree.
StepFinder::StepFinder(const trace::Definitions& definitions) : definitions_(definitions) {
  const trace::Rank last = definitions.ranks - 1;
  for (const trace::Rank rank : std::set{0, std::min(1, last), (last + 1) / 2, last})
    watched_.push_back({rank});
}

std::vector<trace::Rank> StepFinder::watched_ranks() const {
  std::vector<trace::Rank> ranks;
  ranks.reserve(watched_.size());
  for (const Watched& watched : watched_) ranks.push_back(watched.rank);
  return ranks;
}

void StepFinder::append(trace::Rank rank, const trace::Call& call) {
  const auto watched = std::ranges::find(watched_, rank, &Watched::rank);
  if (watched == watched_.end() || call.unfinished) return;
  // What lies outside the runtime is no part of any loop's share of it.
  const trace::Kind kind = definitions_.kind_of(call);
  if (kind == trace::Kind::init) *watched = {.rank = rank, .end_before = call.end()};
  const std::optional<Event> event = event_of(call, definitions_);
  if (!event || kind == trace::Kind::init) return;
  watched->events.push_back(*event);
  watched->ends.push_back(call.end());
  if (watched->events.size() == calls_in_a_window) close_window(*watched);
}

void StepFinder::TimedLoop::add_step(Duration previous_end, Duration end) {
  last_end = end;
  if (++count == 1) first_end = end;
  if (count == 2) second_end = end;
  if (count > 1) lead += end - previous_end;
}

void StepFinder::close_window(Watched& watched) const {
  const std::vector<Event>& events = watched.events;
  if (events.empty()) return;
  TimedLoop& loop = watched.going;
  std::vector<std::uint32_t> steps;
  for (std::uint32_t at = 0; loop.count > 0 && at < events.size(); ++at) {
    if (loop.anchor.matches(at == 0 ? watched.before : events[at - 1], events[at])) steps.push_back(at);
  }
  if (steps.empty()) {
    std::optional<Loop> found = LoopSearch(events, definitions_.ranks).main_loop();
    loop = {};
    if (found) {
      loop.anchor = found->anchor;
      steps = std::move(found->steps);
    }
  }
  for (const std::uint32_t at : steps)
    loop.add_step(at == 0 ? watched.end_before : watched.ends[at - 1], watched.ends[at]);
  for (std::size_t at = steps.empty() ? 0 : steps.front(); !steps.empty() && at < steps.back(); ++at)
    loop.work += events[at].work;
  if (loop.count > 0 && loop.span() >= watched.longest.span()) watched.longest = loop;
  watched.before = events.back();
  watched.end_before = watched.ends.back();
  watched.events.clear();
  watched.ends.clear();
}

std::optional<Steps> StepFinder::finish(const trace::Summary& summary) {
  std::vector<TimedLoop> loops;
  for (Watched& watched : watched_) {
    close_window(watched);
    if (watched.longest.count > 1) loops.push_back(watched.longest);
  }
  // The count is that which most ranks share, and then that of the busiest. The slowest of them sets the
  // pace.
  const auto agrees_with = [](const TimedLoop& one) {
    return [count = one.count](const TimedLoop& other) {
      return other.count + 1 >= count && count + 1 >= other.count;
    };
  };
  const auto support = [&](const TimedLoop& loop) {
    return std::tuple(std::ranges::count_if(loops, agrees_with(loop)),
                      std::ranges::count(loops, loop.count, &TimedLoop::count), loop.work);
  };
  if (loops.empty()) return std::nullopt;
  const TimedLoop usual = std::ranges::max(loops, {}, support);
  if (loops.size() > 2 && std::ranges::count_if(loops, agrees_with(usual)) < 2) return std::nullopt;
  std::erase_if(loops, std::not_fn(agrees_with(usual)));
  const auto intervals_of = [](const TimedLoop& loop) { return static_cast<std::int64_t>(loop.count - 1); };
  const TimedLoop loop =
      std::ranges::max(loops, {}, [&](const TimedLoop& each) { return each.span() / intervals_of(each); });

  const std::int64_t intervals = intervals_of(loop);
  Steps steps{.count = usual.count, .step = loop.span() / intervals};
  Duration warming{};
  if (intervals >= 3) {
    const Duration later = (loop.last_end - loop.second_end) / (intervals - 1);
    const Duration first = loop.second_end - loop.first_end;
    if (first > later + later / 2) {
      warming = first - later;
      steps.step = later;
    }
  }
  steps.startup =
      std::max(loop.first_end - loop.lead / intervals + warming - summary.start, Duration::zero());
  return steps;
}

std::optional<Steps> find_steps(trace::Source& run, const trace::Summary& summary) {
  const trace::Definitions& definitions = run.definitions();
  StepFinder finder(definitions);
  trace::Call call;
  for (const trace::Rank rank : finder.watched_ranks()) {
    for (const auto cursor = run.open(rank); cursor->next(call);) finder.append(rank, call);
  }
  std::optional<Steps> steps = finder.finish(summary);
  if (steps) steps->count += (definitions.repeat.passes - 1) * definitions.repeat.steps;
  return steps;
}

}  // namespace foresim::steps
