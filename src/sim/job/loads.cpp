#include "sim/job/loads.hpp"

#include "platform/shape.hpp"

namespace foresim::sim {
namespace {

constexpr std::size_t loads_kept = 16;

std::vector<trace::Load> as_loads(const std::vector<Usage>& usages, Duration period) {
  std::vector<trace::Load> loads;
  loads.reserve(usages.size());
  for (const Usage& usage : usages)
    loads.push_back(
        {usage.name, usage.bytes, period > Duration::zero() ? usage.busy_seconds / to_seconds(period) : 0});
  return loads;
}

bool has_map(const platform::Shape& shape) {
  return shape.has_cables() && shape.link_count() <= 2 * trace::max_mapped_cables;
}

trace::NetworkMap map_network(const platform::Shape& shape, const Fabric& fabric, Duration period) {
  trace::NetworkMap map{.description = shape.description(), .period = period, .nodes = shape.node_count()};
  const platform::LinkId links = shape.link_count();
  if (!has_map(shape)) return map;
  for (platform::Vertex index = 0; index < shape.switch_count(); ++index)
    map.switches.push_back(shape.switch_name(index));
  for (platform::LinkId link = 0; link < links; link += 2) {
    const auto [first, second] = shape.cable(link / 2);
    const Bytes back = link + 1 < links ? fabric.carried(link + 1) : Bytes{};
    map.cables.push_back(
        {first, second, fabric.carried(link), back, shape.link(link).bandwidth.bytes_per_second()});
  }
  return map;
}

// Empty unless it accounts for every link's bytes, as it does not where routers choose each packet's way.
trace::LinkHistory history_of(LinkLog::Contents log, const std::vector<trace::CableLoad>& cables) {
  trace::LinkHistory history{.slice = log.slice, .knows_nodes = log.knows_nodes};
  std::vector<Bytes> logged(2 * cables.size());
  for (const LinkLog::Entry& entry : log.entries) {
    history.bursts.push_back({entry.route, static_cast<std::uint64_t>(entry.first),
                              static_cast<std::uint64_t>(entry.last - entry.first), entry.bytes});
    for (const platform::LinkId link : log.routes[entry.route].links) logged[link] += entry.bytes;
  }
  for (std::size_t cable = 0; cable < cables.size(); ++cable) {
    if (logged[2 * cable] != cables[cable].forth || logged[2 * cable + 1] != cables[cable].back) return {};
  }
  for (LinkLog::Route& route : log.routes)
    history.routes.push_back({route.from, route.to, std::move(route.links)});
  return history;
}

}  // namespace

void prepare_map(Hardware& hardware) {
  if (has_map(*hardware.cluster.topology)) hardware.fabric->keep_log();
}

void add_loads(Hardware& hardware, const platform::Allocation& allocation, trace::Summary& summary,
               bool with_map) {
  const Duration period = std::max(summary.runtime, hardware.storage.last_write_back());
  summary.link_loads = as_loads(hardware.fabric->busiest_links(loads_kept), period);
  summary.disk_loads = as_loads(hardware.storage.busiest_disks(loads_kept), period);
  if (!with_map) return;
  trace::NetworkMap& map = summary.network =
      map_network(*hardware.cluster.topology, *hardware.fabric, period);
  if (map.cables.empty()) return;
  map.compute_nodes = platform::fixed_node_count(hardware.platform).value_or(hardware.cluster.nodes.size());
  map.node_of_rank = allocation.node_of_rank;
  map.history = history_of(hardware.fabric->take_log(), map.cables);
}

}  // namespace foresim::sim
