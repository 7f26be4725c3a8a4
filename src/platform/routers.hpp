// The routers that the flit model and `foresim network` simulate, as [routers] describes them. The other
// models have none. What is left out is chosen so that it does not slow a lone message.
#pragma once

#include <cstdint>
#include <optional>

#include "units/quantities.hpp"

namespace foresim::platform {

// Half way round a ring: upwards, as the topology's routes go, or downwards from the odd places.
enum class Ties : std::uint8_t { up, split };
// Between a node of a ring, mesh, torus or hypercube and its own router.
enum class NodePorts : std::uint8_t { per_link, one };

struct Routers {
  Bytes flit_size{64};  // a cycle is its time on the fastest link
  std::optional<std::uint32_t> packet_flits;
  std::optional<std::uint32_t> virtual_channels;
  std::optional<std::uint32_t> buffer_flits;  // of each virtual channel
  bool adaptive = false;                      // key `routing`
  Ties ties = Ties::up;
  NodePorts node_ports = NodePorts::per_link;
  std::uint32_t route_cycles = 0;     // for a packet's head to find its way
  std::uint32_t allocate_cycles = 0;  // for it to be given a virtual channel
  std::uint32_t switch_cycles = 0;    // for every flit to cross the switch
  std::uint32_t credit_cycles = 0;
  std::optional<std::uint32_t> link_cycles;  // in place of every link's latency
};

class Section;
Routers read_routers(Section keys);

}  // namespace foresim::platform
