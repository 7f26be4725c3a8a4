// Routers under synthetic load. In every cycle each node makes a packet with the same chance, and queues it
// for as long as the network will not take it. Loads are in flits a node and cycle.
#pragma once

#include <deque>
#include <vector>

#include "flit/experiments/traffic.hpp"
#include "flit/routers.hpp"

namespace foresim::flit {

// What happened in a stretch of cycles.
struct Tally {
  std::uint64_t node_cycles = 0;
  std::uint64_t flits_made = 0;
  std::uint64_t flits_received = 0;
  std::uint64_t packets = 0;  // delivered
  Cycle latency_sum = 0;

  Tally& operator+=(const Tally& other);
  double offered() const { return static_cast<double>(flits_made) / static_cast<double>(node_cycles); }
  double accepted() const { return static_cast<double>(flits_received) / static_cast<double>(node_cycles); }
  // From a packet's making to its tail's arrival; NaN if none arrived.
  double latency() const { return static_cast<double>(latency_sum) / static_cast<double>(packets); }
};

class LoadedNetwork {
 public:
  // Both must outlive it.
  LoadedNetwork(const Fabric& fabric, const Traffic& traffic, std::uint64_t seed);

  // From now on; at most a packet a cycle.
  void offer(double load);
  // `latencies`, if given, counts the delivered packets by their latency.
  Tally run(Cycle cycles, std::vector<std::uint64_t>* latencies = nullptr);

  Cycle elapsed() const { return now_; }
  const Routers& routers() const { return routers_; }
  // Flits that have been made and not yet received.
  std::uint64_t backlog() const { return flits_made_ - routers_.flits_received(); }
  // By port, the packets that wait to be sent.
  std::vector<std::size_t> queue_lengths() const;

 private:
  struct Waiting {
    Cycle made;
    NodeId source;
    NodeId target;
  };

  void draw_next_packet();
  Cycle next_packet_cycle() const { return chance_ > 0 ? next_slot_ / fabric_.nodes : never; }
  void make_packet();
  void send_next(PortId port);

  const Fabric& fabric_;
  const Traffic& traffic_;
  Routers routers_;
  Random random_;
  std::vector<std::deque<Waiting>> queues_;
  double chance_ = 0;
  double log_of_miss_ = 0;
  std::uint64_t next_slot_ = 0;  // of the next packet: its cycle x nodes + its source
  Cycle now_ = 0;                // the last that has been run
  std::uint64_t flits_made_ = 0;
};

}  // namespace foresim::flit
