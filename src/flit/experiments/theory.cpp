#include "flit/experiments/theory.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>

#include "flit/routing/routing.hpp"

namespace foresim::flit {
namespace {

constexpr std::uint32_t most_pairs = 1U << 20U;

// Sums over routes, each weighted by its share of a node's packets.
class RouteCensus {
 public:
  explicit RouteCensus(const Fabric& fabric)
      : loads(fabric.channels.size()), fabric_(fabric), routing_(make_routing(fabric, false)) {}

  void add(NodeId source, NodeId target, double weight) {
    route_.assign(1, fabric_.injections[routing_->port(source, target)]);
    loads[route_.back()] += weight;
    while (!fabric_.channels[route_.back()].to_node) {
      choices_.clear();
      routing_->choose(source, target, route_.back(), choices_);
      const ChannelId next = choices_.front().channel;
      turns_[{next, route_.back()}] += weight;
      loads[next] += weight;
      route_.push_back(next);
    }
    routers += weight * static_cast<double>(route_.size() - 1);
    latency += weight * lone_latency(fabric_, route_, fabric_.packet_flits);
  }

  // By channel, the chance that two of its packets come from one input.
  std::vector<double> same_input_chances() const {
    // Sorted, since the table's order changes from run to run and would change the rounding.
    std::vector<std::pair<std::pair<ChannelId, ChannelId>, double>> turns(turns_.begin(), turns_.end());
    std::ranges::sort(turns);
    std::vector<double> chances(loads.size());
    for (const auto& [turn, load] : turns) chances[turn.first] += std::pow(load / loads[turn.first], 2);
    return chances;
  }

  std::vector<double> loads;  // by channel
  double routers = 0;
  double latency = 0;

 private:
  const Fabric& fabric_;
  std::unique_ptr<Routing> routing_;
  absl::flat_hash_map<std::pair<ChannelId, ChannelId>, double> turns_;  // by output and input
  std::vector<ChannelId> route_;
  std::vector<Choice> choices_;
};

}  // namespace

double lone_latency(const Fabric& fabric, std::span<const ChannelId> route, std::uint32_t flits) {
  const double body = flits - 1;
  auto head = static_cast<double>(fabric.head_cycles() * (route.size() - 1));
  double slowest = 0;
  double periods = 0;
  double round_trip = 0;
  for (const ChannelId id : route) {
    const Channel& channel = fabric.channels[id];
    head += static_cast<double>(channel.flit_cycles);
    slowest = std::max(slowest, channel.period);
    periods += channel.period;
    round_trip = std::max(round_trip, static_cast<double>(channel.round_trip()));
  }
  if (fabric.switching == Switching::store_and_forward)
    return head + body * (fabric.has_port_per_link() ? std::max(periods - 2, 1.0) : periods);
  // After each bufferful the flits wait for the first one's credit.
  const double stall = std::max(round_trip - fabric.buffer_flits * slowest, 0.0);
  return head + body * slowest + std::floor(body / fabric.buffer_flits) * stall;
}

Theory::Theory(const Fabric& fabric, const Traffic& traffic) {
  const NodeId nodes = fabric.nodes;
  const platform::Bisection bisection = fabric.shape.bisection();
  const double link_rate =
      fabric.fastest.unlimited() ? 1 : bisection.each.bytes_per_second() / fabric.fastest.bytes_per_second();
  bisection_links = bisection.links;
  // A quarter of all flits cross the bisection in each direction.
  throughput_bound = 4 * static_cast<double>(bisection.links) * link_rate / nodes;

  const double spread = 1 - traffic.partner_share();
  const NodeId targets = spread > 0 ? std::clamp(most_pairs / nodes, 1U, nodes) : 0;
  sampled = targets > 0 && targets < nodes;
  RouteCensus census(fabric);
  Random random(0, 0);
  for (NodeId source = 0; source < nodes; ++source) {
    if (traffic.partner_share() > 0) census.add(source, traffic.partner(source), traffic.partner_share());
    for (NodeId i = 0; i < targets; ++i)
      census.add(source, sampled ? static_cast<NodeId>(random.next() % nodes) : i, spread / targets);
  }
  mean_routers = census.routers / nodes;
  unloaded_latency = census.latency / nodes;

  const std::vector<double> same_input = census.same_input_chances();
  double busiest = 0;
  for (std::size_t id = 0; id < census.loads.size(); ++id) {
    const double period = fabric.channels[id].period;
    servers_.push_back({.share = census.loads[id] / nodes,
                        .use = census.loads[id] * period,
                        .service = fabric.packet_flits * period,
                        .merging = 1 - same_input[id]});
    busiest = std::max(busiest, servers_.back().use);
  }
  // Rounded, so that a sum of a million shares still gives a quarter.
  channel_limit = std::round(1e9 / busiest) / 1e9;
}

std::optional<double> Theory::queueing_latency(double load) const {
  if (load >= channel_limit) return std::nullopt;
  double latency = unloaded_latency;
  for (const Server& server : servers_) {
    const double use = load * server.use;
    latency += server.share * server.merging * use * server.service / (2 * (1 - use));
  }
  return latency;
}

}  // namespace foresim::flit
