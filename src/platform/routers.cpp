#include "platform/routers.hpp"

#include "platform/section.hpp"

namespace foresim::platform {

Routers read_routers(Section keys) {
  constexpr std::uint32_t most_flits = 1U << 24U;
  constexpr std::uint32_t most_cycles = 100'000;
  Routers routers;
  keys.read("flit_size", routers.flit_size);
  keys.read("packet_flits", routers.packet_flits, 1U, most_flits);
  keys.read("virtual_channels", routers.virtual_channels, 1U, 64U);
  keys.read("buffer_flits", routers.buffer_flits, 1U, most_flits);
  // The last two are what the first is called on a grid and on a tree.
  routers.adaptive = keys.choice("routing", {"deterministic", "adaptive", "dimension-order", "up-down"}) == 1;
  keys.choose("ties", routers.ties, {"up", "split"});
  keys.choose("node_ports", routers.node_ports, {"per-link", "one"});
  keys.read("route_cycles", routers.route_cycles, 0, most_cycles);
  keys.read("allocate_cycles", routers.allocate_cycles, 0, most_cycles);
  keys.read("switch_cycles", routers.switch_cycles, 0, most_cycles);
  keys.read("credit_cycles", routers.credit_cycles, 0, most_cycles);
  keys.read("link_cycles", routers.link_cycles, 0U, most_cycles);
  keys.finish();
  if (routers.flit_size == Bytes{} || routers.flit_size > Bytes{1U << 20U})
    keys.refuse("flit_size", R"(give a size from "1B" to "1MiB")");
  return routers;
}

}  // namespace foresim::platform
