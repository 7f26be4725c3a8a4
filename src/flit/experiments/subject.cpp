#include "flit/experiments/subject.hpp"

#include <algorithm>

#include "errors/input_error.hpp"

namespace foresim::flit {
namespace {

// Synthetic packets have one size, which cannot be that of a message.
platform::Platform with_packets(platform::Platform platform) {
  platform.routers.packet_flits = platform.routers.packet_flits.value_or(default_packet_flits);
  return platform;
}

std::unique_ptr<platform::Shape> checked_shape(const platform::Network& network, NodeId nodes) {
  std::unique_ptr<platform::Shape> shape = platform::make_shape(network, nodes);
  if (shape->node_count() < 2 || shape->node_count() > most_nodes) {
    throw InputError("an experiment needs from 2 to {} nodes, and a {} has {}", most_nodes,
                     shape->description(), shape->node_count());
  }
  return shape;
}

}  // namespace

Subject::Subject(platform::Platform described, NodeId nodes, const std::string& pattern, HotSpot hot_spot)
    : platform(with_packets(std::move(described))),
      shape(checked_shape(platform.network, nodes)),
      fabric(platform, *shape),
      traffic(pattern, fabric, hot_spot),
      theory(fabric, traffic) {
  if (theory.unloaded_latency > 2e5) {
    throw InputError(
        "a packet takes {:.0f} cycles through the empty {}, and the limit is 200000; make routers.flit_size "
        "larger, or the packets or delays shorter",
        theory.unloaded_latency, shape->description());
  }
}

double Subject::load_ceiling() const {
  const bool routes_are_known = !fabric.keys.adaptive && !theory.sampled;
  const double ports = static_cast<double>(fabric.injections.size()) / fabric.nodes;
  return std::min<double>(routes_are_known ? theory.channel_limit : ports, fabric.packet_flits);
}

}  // namespace foresim::flit
