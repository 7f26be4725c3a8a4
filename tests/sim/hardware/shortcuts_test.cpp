// Booked links and lone processes are shortcuts, which must give the times that the solver would.
#include <random>

#include "platform/load.hpp"
#include "sim/hardware/hardware.hpp"
#include "support/property.hpp"

namespace foresim::sim {
namespace {

// Begins each thing in two ways at one time, and notes when each way ends.
struct Race {
  Engine& engine;
  std::function<void(std::uint32_t, Signal, Signal)> begin;
  std::vector<double> ends = std::vector<double>(60, -1);
  Handler on_begin = engine.handler<&Race::start>(this);
  Handler on_end = engine.handler<&Race::end>(this);

  void start(std::uint32_t thing) const { begin(thing, on_end(2 * thing), on_end(2 * thing + 1)); }
  void end(std::uint32_t way) { ends[way] = to_seconds(engine.now()); }

  bool is_a_tie(std::mt19937& random) {
    for (std::uint32_t thing = 0; thing < ends.size() / 2; ++thing)
      engine.at(std::chrono::milliseconds{random() % 200}, on_begin(thing));
    engine.run();
    for (std::size_t way = 0; way < ends.size(); way += 2) {
      if (ends[way] < 0 || std::abs(ends[way] - ends[way + 1]) > 1e-9) return false;
    }
    return true;
  }
};

RC_GTEST_PROP(Shortcuts, BookedTransfersEndWhenFlowsWould, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  const platform::Platform platform = platform::parse(
      "ideal = true\n[network]\ntopology = 'fat-tree'\ndims = [4, 3]\ntaper = 2\nbandwidth = '1MB/s'\n"
      "switch_bandwidth = '1.5MB/s'",
      "test.toml");
  const platform::Cluster cluster = platform::build_cluster(platform, 12);
  Hardware hardware(platform, cluster, find_model("flow"), 0);
  Sharing flows(hardware.engine, 0);
  for (platform::LinkId link = 0; link < cluster.topology->link_count(); ++link)
    flows.add(ResourceKind::link, cluster.topology->link(link).bandwidth.bytes_per_second());
  Race race{hardware.engine, [&](std::uint32_t thing, Signal booked, Signal solved) {
              const auto from = static_cast<platform::NodeId>(random() % 12);
              const auto to = static_cast<platform::NodeId>((from + 1 + random() % 11) % 12);
              const auto bytes = static_cast<double>(1 + random() % 30'000);
              Transfer transfer{.from = {from}, .to = {to}, .bytes = bytes};
              (thing % 2 == 0 ? transfer.left : transfer.arrived) = booked;
              hardware.fabric->transfer(transfer);
              std::vector<platform::LinkId> route;
              cluster.topology->route(from, to, route);
              std::vector<Use> uses(route.size());
              std::ranges::transform(route, uses.begin(), [](platform::LinkId link) { return Use{link}; });
              flows.start(uses, bytes, solved);
            }};
  RC_ASSERT(race.is_a_tie(random));
}

RC_GTEST_PROP(Shortcuts, ALoneProcessAndItsKernelEndWhenFlowsWould, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  const std::uint32_t process_cores = 1 + random() % 3;
  const std::uint32_t node_cores = process_cores + random() % 2;
  const double kernel_share = static_cast<double>(1 + random() % 10) / 10;
  Engine engine;
  LoneProcesses lone(engine);
  const std::uint32_t node = lone.add(node_cores, process_cores, kernel_share);
  Sharing flows(engine, 0);
  for (const double limit : {kernel_share, kernel_share, 1.0}) flows.add(ResourceKind::core, limit);
  const ResourceId cores = flows.add(ResourceKind::core, node_cores);
  Race race{engine, [&](std::uint32_t /*thing*/, Signal alone, Signal solved) {
              const std::uint32_t sort = random() % 3;
              const double seconds = static_cast<double>(1 + random() % 1000) / 1e5;
              lone.start(node, static_cast<LoneProcesses::Sort>(sort), seconds, alone);
              const float weight = sort == 2 ? static_cast<float>(process_cores) : 1;
              flows.start(std::array{Use{sort}, Use{cores, weight}}, seconds, solved);
            }};
  RC_ASSERT(race.is_a_tie(random));
}

}  // namespace
}  // namespace foresim::sim
