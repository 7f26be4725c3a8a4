#include "sim/sharing/max_min.hpp"

#include <algorithm>
#include <cmath>

namespace foresim::sim {
namespace {

// Rates that differ by less than this fraction differ only by rounding.
constexpr double rounding = 1e-11;

}  // namespace

MaxMin::LinkId MaxMin::add_link(double capacity) {
  Link& link = links_.emplace_back();
  link.capacity = link.spare = capacity;
  return static_cast<LinkId>(links_.size() - 1);
}

MaxMin::FlowId MaxMin::add_flow(std::span<const LinkId> route) {
  const FlowId id = flows_.reuse();
  Flow& flow = flows_[id];
  flow.hops.resize(route.size());
  flow.bottleneck = route.front();
  double least_spare = INFINITY;
  for (std::uint32_t hop = 0; hop < route.size(); ++hop) {
    Link& link = links_[route[hop]];
    flow.hops[hop] = {route[hop], static_cast<std::uint32_t>(link.members.size())};
    link.members.emplace_back() = {id, hop};  // push_back would read it back from the stack, and stall
    if (link.spare < least_spare) {
      least_spare = link.spare;
      flow.bottleneck = route[hop];
    }
  }
  Link& tightest = links_[flow.bottleneck];
  ++tightest.bottlenecked;
  if (tightest.members.size() == 1) {
    flow.rate = least_spare;
    for (const LinkId link : route) links_[link].spare -= least_spare;
  } else {
    flow.rate = 0;
    unrated_.push_back(id);
    touch(flow.bottleneck);  // which gets it released by the next solve
  }
  return id;
}

void MaxMin::remove_flow(FlowId id) {
  const Flow& flow = flows_[id];
  --links_[flow.bottleneck].bottlenecked;
  for (const Hop& hop : flow.hops) {
    Link& link = links_[hop.link];
    const Member moved = link.members.back();
    link.members.pop_back();
    if (link.members.empty()) {
      link.spare = link.capacity;  // without the rounding of all that came and went
      continue;
    }
    if (moved.flow != id) {
      link.members[hop.member] = moved;
      flows_[moved.flow].hops[moved.hop].member = hop.member;
    }
    link.spare += flow.rate;
    if (link.bottlenecked > 0) touch(hop.link);
  }
  flows_.release(id);
}

std::span<const MaxMin::FlowId> MaxMin::solve() {
  released_.clear();
  release_bottlenecked();
  while (!reached_rest_) {
    fill();
    if (too_fast_.empty()) break;
    for (const FlowId id : released_) unfix(flows_[id]);
    for (const FlowId id : too_fast_) release(id);
    too_fast_.clear();
    release_bottlenecked();
  }
  if (std::exchange(reached_rest_, false)) postpone();

  for (const FlowId id : released_) flows_[id].state = State::held;
  for (const LinkId id : touched_) links_[id].touched = false;
  touched_.clear();
  unrated_.clear();
  examined_ = 0;
  return released_;
}

void MaxMin::touch(LinkId id) {
  Link& link = links_[id];
  if (std::exchange(link.touched, true)) return;
  touched_.push_back(id);
  reached_rest_ = reached_rest_ || link.resting;
}

void MaxMin::release(FlowId id) {
  Flow& flow = flows_[id];
  if (flow.state != State::held) return;
  flow.rate_before = flow.rate;
  released_.push_back(id);
  unfix(flow);
  for (const Hop& hop : flow.hops) touch(hop.link);
}

void MaxMin::unfix(Flow& flow) {
  flow.state = State::rising;
  ++rising_;
  for (const Hop& hop : flow.hops) {
    links_[hop.link].spare += flow.rate;
    ++links_[hop.link].rising;
  }
}

void MaxMin::fix(Flow& flow, double rate, LinkId bottleneck) {
  flow.state = State::solved;
  --rising_;
  flow.rate = rate;
  --links_[std::exchange(flow.bottleneck, bottleneck)].bottlenecked;
  ++links_[bottleneck].bottlenecked;
  for (const Hop& hop : flow.hops) {
    links_[hop.link].spare -= rate;
    --links_[hop.link].rising;
  }
}

void MaxMin::release_bottlenecked() {
  for (; examined_ < touched_.size() && !reached_rest_; ++examined_) {
    const LinkId id = touched_[examined_];
    if (links_[id].bottlenecked == 0) continue;
    for (const Member& member : links_[id].members) {
      if (flows_[member.flow].bottleneck == id) release(member.flow);
    }
  }
}

// Progressive filling. A few links, or many with equal shares, are done sooner by passes than by a heap.
void MaxMin::fill() {
  constexpr std::size_t few = 16;
  shares_.clear();
  for (const LinkId id : touched_) {
    if (const Link& link = links_[id]; link.rising > 0) shares_.push_back({link.spare / link.rising, id});
  }
  while (!shares_.empty()) {
    const std::size_t before = shares_.size();
    fill_least();
    if (shares_.size() > std::max(few, before * 3 / 4)) fill_by_heap();
  }
}

void MaxMin::fill_least() {
  const double least = std::ranges::min(shares_, {}, &Share::rate).rate;
  const double limit = least + std::abs(least) * rounding;
  for (const Share& share : shares_) {
    if (share.rate > limit) continue;
    const Link& link = links_[share.link];
    if (link.rising == 0) continue;
    if (const double rate = link.spare / link.rising; rate <= limit) saturate(share.link, rate);
  }
  if (rising_ == 0) shares_.clear();
  std::size_t kept = 0;
  for (const Share& share : shares_) {
    if (const Link& link = links_[share.link]; link.rising > 0)
      shares_[kept++] = {link.spare / link.rising, share.link};
  }
  shares_.resize(kept);
}

// A link's share only grows as flows stop elsewhere, so an outdated entry is put back with its new value.
void MaxMin::fill_by_heap() {
  const auto larger = [](const Share& a, const Share& b) { return a.rate > b.rate; };
  std::ranges::make_heap(shares_, larger);
  while (rising_ > 0) {
    std::ranges::pop_heap(shares_, larger);
    Share& least = shares_.back();
    const Link& link = links_[least.link];
    const double rate = link.rising == 0 ? least.rate : link.spare / link.rising;
    if (rate > least.rate + std::abs(least.rate) * rounding) {
      least.rate = rate;
      std::ranges::push_heap(shares_, larger);
      continue;
    }
    if (link.rising > 0) saturate(least.link, rate);
    shares_.pop_back();
  }
  shares_.clear();
}

void MaxMin::saturate(LinkId id, double rate) {
  for (const Member& member : links_[id].members) {
    Flow& flow = flows_[member.flow];
    if (flow.state == State::held && flow.rate > rate * (1 + rounding)) too_fast_.push_back(member.flow);
    if (flow.state == State::rising) fix(flow, rate, id);
  }
  links_[id].spare = 0;
}

void MaxMin::rest() {
  for (const FlowId id : released_) {
    const LinkId link = flows_[id].bottleneck;
    if (!std::exchange(links_[link].resting, true)) resting_.push_back(link);
  }
}

void MaxMin::postpone() {
  for (const FlowId id : released_) {
    fix(flows_[id], flows_[id].rate_before, flows_[id].bottleneck);
    flows_[id].state = State::held;
  }
  released_.clear();
  for (const FlowId id : unrated_) {
    Flow& flow = flows_[id];
    Share least{INFINITY, 0};
    for (const Hop& hop : flow.hops) {
      const Link& link = links_[hop.link];
      const double share = std::max(link.spare, link.capacity / static_cast<double>(link.members.size()));
      if (share < least.rate) least = {share, hop.link};
    }
    release(id);
    fix(flow, least.rate, least.link);
  }
  for (const LinkId id : touched_) {
    if (!std::exchange(links_[id].postponed, true)) postponed_.push_back(id);
  }
}

void MaxMin::wake() {
  for (const LinkId id : resting_) links_[id].resting = false;
  resting_.clear();
  reached_rest_ = false;
  for (const LinkId id : postponed_) {
    links_[id].postponed = false;
    touch(id);
  }
  postponed_.clear();
}

}  // namespace foresim::sim
