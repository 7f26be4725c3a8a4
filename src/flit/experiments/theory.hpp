// What can be said of a network under some traffic without simulating it. All comes from the deterministic
// routes: those of every pair of nodes, or of a million random pairs where there are more.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "flit/experiments/traffic.hpp"

namespace foresim::flit {

class Theory {
 public:
  Theory(const Fabric& fabric, const Traffic& traffic);

  // The mean latency if each channel is an M/D/1 queue for the packets that come to it from different inputs.
  // Nothing from `channel_limit` on.
  std::optional<double> queueing_latency(double load) const;

  std::uint64_t bisection_links = 0;
  double throughput_bound = 0;  // for uniform traffic, from the bisection alone
  double channel_limit = 0;     // the load that fills the busiest channel
  double mean_routers = 0;      // on a route
  double unloaded_latency = 0;
  bool sampled = false;

 private:
  struct Server {
    double share;    // of all packets, that cross it
    double use;      // at a load of 1
    double service;  // cycles for a packet
    double merging;  // the chance that two of its packets come from different inputs
  };

  std::vector<Server> servers_;
};

// The cycles from a packet's making to its tail's arrival, if it is alone on these channels.
double lone_latency(const Fabric& fabric, std::span<const ChannelId> route, std::uint32_t flits);

}  // namespace foresim::flit
