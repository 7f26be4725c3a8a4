#include "flit/experiments/load_point.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "flit/experiments/loaded_network.hpp"

namespace foresim::flit {
namespace {

constexpr Cycle batches = 10;
constexpr double student_t = 2.262;  // for 95%, with 9 degrees of freedom
constexpr Cycle looks_per_batch = 10;

// Long enough for 10,000 packets, 50 from each node, and 40 crossings of the network.
Cycle chosen_length(const Subject& subject, double load) {
  const double packets_each = std::max(50.0, 10'000.0 / subject.fabric.nodes);
  const double cycles = std::max(
      {10'000.0, 40 * subject.theory.unloaded_latency, packets_each * subject.fabric.packet_flits / load});
  return static_cast<Cycle>(std::ceil(std::min<double>(cycles, most_cycles) / 1000)) * 1000;
}

Estimate from_batches(const Tally& whole, const std::vector<Tally>& parts, double (Tally::*figure)() const) {
  const double mean = (whole.*figure)();
  double squares = 0;
  for (const Tally& part : parts) squares += std::pow((part.*figure)() - mean, 2);
  return {mean, student_t * std::sqrt(squares / (batches * (batches - 1)))};
}

double percentile(const std::vector<std::uint64_t>& counts, std::uint64_t total, double share) {
  std::uint64_t seen = 0;
  for (std::size_t latency = 0; latency < counts.size(); ++latency) {
    seen += counts[latency];
    if (static_cast<double>(seen) >= share * static_cast<double>(total)) return static_cast<double>(latency);
  }
  return NAN;
}

class OccupancyGauge {
 public:
  explicit OccupancyGauge(const Fabric& fabric) : fabric_(fabric), flits_(fabric.channels.size()) {}

  void look(const Routers& routers) {
    ++looks_;
    for (ChannelId channel = 0; channel < flits_.size(); ++channel) {
      for (std::uint32_t lane = 0; lane < fabric_.virtual_channels; ++lane)
        flits_[channel] += routers.buffered(channel, lane);
    }
  }

  Occupancy result() const {
    std::vector<double> inputs(fabric_.nodes + fabric_.shape.switch_count());
    Occupancy occupancy{.by_router = inputs};
    for (ChannelId id = 0; id < flits_.size(); ++id) {
      const Channel& channel = fabric_.channels[id];
      if (channel.to_node) continue;
      const double share = flits_[id] / looks_ / fabric_.virtual_channels / fabric_.buffer_flits;
      occupancy.mean += share;
      occupancy.fullest = std::max(occupancy.fullest, share);
      occupancy.by_router[channel.to] += share;
      ++inputs[channel.to];
    }
    occupancy.mean /= std::accumulate(inputs.begin(), inputs.end(), 0.0);
    for (std::size_t router = 0; router < inputs.size(); ++router)
      occupancy.by_router[router] /= inputs[router];
    return occupancy;
  }

 private:
  const Fabric& fabric_;
  std::vector<double> flits_;  // by channel, summed over the looks
  double looks_ = 0;
};

// The whole network lost 1% of what was made, beyond what is in flight anyway; or one node's queue grew by
// three times what chance would give a queue that only just keeps up.
bool falls_behind(const Subject& subject, const Tally& tally, Cycle cycles, std::size_t most_queue_growth) {
  const double packet = subject.fabric.packet_flits;
  const double made = static_cast<double>(tally.flits_made) / packet;
  const double behind = made - static_cast<double>(tally.flits_received) / packet;
  const double in_flight = made / static_cast<double>(cycles) * subject.theory.unloaded_latency;
  constexpr double few = 10;
  return behind > 0.01 * made + in_flight + few ||
         static_cast<double>(most_queue_growth) > 3 * std::sqrt(made / subject.fabric.nodes) + few;
}

}  // namespace

LoadPoint measure(const Subject& subject, double load, const RunLength& length) {
  const Cycle chosen = chosen_length(subject, load);
  LoadPoint point{.offered = load,
                  .warm_up = length.warm_up.value_or(chosen / 4),
                  .measured = length.measured.value_or(chosen)};
  LoadedNetwork network(subject.fabric, subject.traffic, subject.platform.seed);
  network.offer(load);
  network.run(point.warm_up);

  const std::vector<std::size_t> queues_before = network.queue_lengths();
  std::vector<std::uint64_t> latencies;
  OccupancyGauge gauge(subject.fabric);
  std::vector<Tally> parts(batches);
  Tally whole;
  constexpr Cycle looks = batches * looks_per_batch;
  for (Cycle look = 0; look < looks; ++look) {
    const Cycle until = point.warm_up + point.measured * (look + 1) / looks;
    const Tally tally = network.run(until - network.elapsed(), &latencies);
    parts[look / looks_per_batch] += tally;
    whole += tally;
    gauge.look(network.routers());
  }

  point.accepted = from_batches(whole, parts, &Tally::accepted);
  point.latency = from_batches(whole, parts, &Tally::latency);
  point.packets = whole.packets;
  point.median_latency = percentile(latencies, whole.packets, 0.5);
  point.latency_95 = percentile(latencies, whole.packets, 0.95);
  point.latency_99 = percentile(latencies, whole.packets, 0.99);
  point.longest_latency = percentile(latencies, whole.packets, 1);
  point.occupancy = gauge.result();
  std::size_t growth = 0;
  const std::vector<std::size_t> queues = network.queue_lengths();
  for (std::size_t port = 0; port < queues.size(); ++port)
    growth = std::max(growth, queues[port] - std::min(queues[port], queues_before[port]));
  // A channel that is just full has no steady queue either, unless packets come like clockwork.
  const double ceiling = subject.load_ceiling();
  const bool fills = load > ceiling || (load == ceiling && load < subject.fabric.packet_flits);
  point.saturated = fills || falls_behind(subject, whole, point.measured, growth);
  return point;
}

}  // namespace foresim::flit
