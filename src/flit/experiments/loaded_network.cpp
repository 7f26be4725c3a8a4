#include "flit/experiments/loaded_network.hpp"

#include <algorithm>
#include <cmath>

#include "errors/input_error.hpp"

namespace foresim::flit {

Tally& Tally::operator+=(const Tally& other) {
  node_cycles += other.node_cycles;
  flits_made += other.flits_made;
  flits_received += other.flits_received;
  packets += other.packets;
  latency_sum += other.latency_sum;
  return *this;
}

LoadedNetwork::LoadedNetwork(const Fabric& fabric, const Traffic& traffic, std::uint64_t seed)
    : fabric_(fabric),
      traffic_(traffic),
      routers_(fabric),
      random_(seed, 0),
      queues_(fabric.injections.size()) {}

void LoadedNetwork::offer(double load) {
  chance_ = load / fabric_.packet_flits;
  log_of_miss_ = std::log1p(-chance_);
  next_slot_ = (now_ + 1) * fabric_.nodes - 1;
  if (chance_ > 0) draw_next_packet();
}

// One geometric draw passes over all the nodes and cycles that make nothing.
void LoadedNetwork::draw_next_packet() {
  next_slot_ += 1 + static_cast<std::uint64_t>(std::min(std::log(random_.uniform()) / log_of_miss_, 1e18));
}

void LoadedNetwork::make_packet() {
  constexpr std::uint64_t most_waiting = 1U << 26U;
  const auto source = static_cast<NodeId>(next_slot_ % fabric_.nodes);
  const NodeId target = traffic_.draw_target(source, random_);
  const PortId port = routers_.port(source, target);
  queues_[port].push_back({now_, source, target});
  if (routers_.is_free(port)) send_next(port);
  flits_made_ += fabric_.packet_flits;
  if (backlog() > most_waiting * fabric_.packet_flits) {
    throw InputError("more than {} packets wait for the saturated network; lower the load or the cycles",
                     most_waiting);
  }
  draw_next_packet();
}

void LoadedNetwork::send_next(PortId port) {
  if (queues_[port].empty()) return;
  const Waiting& packet = queues_[port].front();
  routers_.send(port, {packet.source, packet.target, fabric_.packet_flits, packet.made});
  queues_[port].pop_front();
}

Tally LoadedNetwork::run(Cycle cycles, std::vector<std::uint64_t>* latencies) {
  const Cycle end = now_ + cycles;
  const std::uint64_t made_before = flits_made_;
  const std::uint64_t received_before = routers_.flits_received();
  Tally tally{.node_cycles = cycles * fabric_.nodes};
  while ((now_ = std::min(routers_.next_busy(), next_packet_cycle())) <= end) {
    while (next_packet_cycle() == now_) make_packet();
    routers_.step(now_);
    for (const PortId port : routers_.freed()) send_next(port);
    for (const Delivery& delivery : routers_.delivered()) {
      const Cycle latency = now_ - delivery.packet.tag;
      ++tally.packets;
      tally.latency_sum += latency;
      if (latencies == nullptr) continue;
      if (latency >= latencies->size()) latencies->resize(latency + 1);
      ++(*latencies)[latency];
    }
  }
  now_ = end;
  tally.flits_made = flits_made_ - made_before;
  tally.flits_received = routers_.flits_received() - received_before;
  return tally;
}

std::vector<std::size_t> LoadedNetwork::queue_lengths() const {
  std::vector<std::size_t> lengths;
  lengths.reserve(queues_.size());
  for (const std::deque<Waiting>& queue : queues_) lengths.push_back(queue.size());
  return lengths;
}

}  // namespace foresim::flit
