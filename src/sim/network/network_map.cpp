#include "sim/network/network_map.hpp"

#include "platform/shape.hpp"

namespace foresim::sim {

trace::NetworkMap map_network(const platform::Topology& topology, std::span<const Bytes> carried,
                              Duration period) {
  const auto* shape = dynamic_cast<const platform::Shape*>(&topology);
  if (shape == nullptr) return {};
  trace::NetworkMap map{.description = shape->description(), .period = period, .nodes = shape->node_count()};
  if (!shape->has_cables() || carried.size() > 2 * trace::max_mapped_cables) return map;
  for (platform::Vertex index = 0; index < shape->switch_count(); ++index)
    map.switches.push_back(shape->switch_name(index));
  for (platform::LinkId link = 0; link < carried.size(); link += 2) {
    const auto [first, second] = shape->cable(link / 2);
    const Bytes back = link + 1 < carried.size() ? carried[link + 1] : Bytes{};
    map.cables.push_back(
        {first, second, carried[link], back, shape->link(link).bandwidth.bytes_per_second()});
  }
  return map;
}

}  // namespace foresim::sim
