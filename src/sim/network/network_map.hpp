// Describes a simulated network for its trace, so that it can be drawn without the platform file.
#pragma once

#include <span>

#include "platform/topology.hpp"
#include "trace/network_map.hpp"

namespace foresim::sim {

// `carried` is by link.
trace::NetworkMap map_network(const platform::Topology& topology, std::span<const Bytes> carried,
                              Duration period);

}  // namespace foresim::sim
