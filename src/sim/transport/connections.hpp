// Setting up a connection at two ranks' first contact. A rank that has no connection yet may look for new
// ones only now and then, as Open MPI over TCP does every 10 ms.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <deque>
#include <vector>

#include "platform/platform.hpp"
#include "sim/hardware/node/cores.hpp"

namespace foresim::sim {

class Connections {
 public:
  Connections(Engine& engine, const platform::Mpi& mpi)
      : engine_(engine), mpi_(mpi), on_awake_(engine.handler<&Connections::look>(this)) {}
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;

  // True if `from` can send to `to` now. Otherwise `ready` is raised later, when it can.
  bool is_ready(ProcessId from, ProcessId to, Signal ready) {
    if (mpi_.connect_time + mpi_.listen_interval == Duration::zero()) return true;
    if (std::max(from, to) >= awake_.size()) {
      awake_.resize(std::max(from, to) + 1);
      higher_peers_.resize(awake_.size());
    }
    if (!awake_[from]) wake(from);
    if (!awake_[to] && mpi_.listen_interval > Duration::zero()) {
      auto& callers = callers_[to];
      if (callers.empty())
        engine_.after(mpi_.listen_interval - engine_.now() % mpi_.listen_interval, on_awake_(to));
      callers.emplace_back(from, ready);
      if (unanswered_++ == 0) time_unanswered_ -= engine_.now();
      return false;
    }
    const Duration time = ready_at(from, to);
    if (time > engine_.now()) engine_.at(time, ready);
    return time <= engine_.now();
  }

  // How long there was a caller whose partner had not looked yet.
  Duration time_unanswered() const { return time_unanswered_; }

 private:
  using Pair = std::pair<ProcessId, ProcessId>;

  // A connection that has been made is remembered in four bytes.
  Duration ready_at(ProcessId a, ProcessId b) {
    const Duration now = engine_.now();
    for (; !in_order_.empty() && in_order_.front().first <= now; in_order_.pop_front())
      being_made_.erase(in_order_.front().second);
    const Pair pair = std::minmax(a, b);
    std::vector<ProcessId>& peers = higher_peers_[pair.first];
    const auto place = std::ranges::lower_bound(peers, pair.second);
    if (place != peers.end() && *place == pair.second) {
      const auto found = being_made_.empty() ? being_made_.end() : being_made_.find(pair);
      return found == being_made_.end() ? now : found->second;
    }
    peers.insert(place, pair.second);
    in_order_.emplace_back(Engine::later(now, mpi_.connect_time), pair);
    return being_made_[pair] = in_order_.back().first;
  }

  void wake(ProcessId rank) {
    awake_[rank] = true;
    const auto waiting = callers_.extract(rank);
    if (!waiting) return;
    for (const auto& [caller, ready] : waiting.mapped()) {
      engine_.at(ready_at(caller, rank), ready);
      if (--unanswered_ == 0) time_unanswered_ += engine_.now();
    }
  }

  void look(ProcessId rank) { awake_[rank] ? engine_.dismiss_event() : wake(rank); }

  Engine& engine_;
  const platform::Mpi& mpi_;
  Handler on_awake_;
  std::uint64_t unanswered_ = 0;
  Duration time_unanswered_{};
  std::vector<bool> awake_;
  absl::flat_hash_map<ProcessId, std::vector<std::pair<ProcessId, Signal>>>
      callers_;                                       // of those that are not
  std::vector<std::vector<ProcessId>> higher_peers_;  // sorted
  absl::flat_hash_map<Pair, Duration> being_made_;
  std::deque<std::pair<Duration, Pair>> in_order_;
};

}  // namespace foresim::sim
