// Amounts that move through shared links at max-min fair rates, in simulated time. A link is anything
// with a capacity a second: a cable, a node's memory, a disk, a set of cores.
//
// Rates are solved once an instant, however many flows start or end in it, and what a flow has left is
// brought up to date only when its rate changes.
//
// Under heavy contention every change would set thousands of rates. So after a wide ripple its links rest for
// the engine's tolerance of their median flow's lifetime, and a flow is solved at most 1 / tolerance times.
#pragma once

#include <span>
#include <vector>

#include "sim/engine.hpp"
#include "sim/sharing/deadlines.hpp"
#include "sim/sharing/max_min.hpp"

namespace foresim::sim {

class SharedLinks {
 public:
  using LinkId = MaxMin::LinkId;

  explicit SharedLinks(Engine& engine);
  SharedLinks(const SharedLinks&) = delete;
  SharedLinks& operator=(const SharedLinks&) = delete;

  // Links are numbered from 0 in the order added. An infinite capacity is allowed, and has no effect.
  LinkId add_link(double capacity_per_second);
  void reserve(std::size_t links) { solver_.reserve(links); }

  // `done` is raised when all of `amount` has passed, and never from inside this call.
  void start(std::span<const LinkId> route, double amount, Signal done);

 private:
  struct Progress {
    double left = 0;  // at `since`
    double rate = 0;
    Duration began{};
    Duration since{};
    Duration finish = Duration::max();
    Signal done;
    bool moved = false;  // its finish is among `finishes_`
  };

  void plan_finish(MaxMin::FlowId flow);
  void note_change();
  void settle(std::uint32_t);
  void solve();
  void rest();
  void wake(std::uint32_t);
  void reach_first_finish(MaxMin::FlowId flow);
  void fetch(MaxMin::FlowId flow) const;
  void ring(std::uint32_t);
  void finish(MaxMin::FlowId flow);

  Engine& engine_;
  Handler on_settle_;
  Handler on_first_finish_;
  Handler on_alarm_;
  Handler on_rested_;
  MaxMin solver_;
  std::vector<bool> unlimited_;
  bool any_unlimited_ = false;
  std::vector<LinkId> limiting_;
  std::vector<Duration> lifetimes_;
  std::vector<Progress> progress_;  // by flow
  Deadlines finishes_;
  Duration alarm_ = Duration::max();
  Duration rest_ends_ = Duration::max();
  bool changed_ = false;
};

}  // namespace foresim::sim
