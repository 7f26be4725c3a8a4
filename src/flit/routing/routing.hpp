// Where a packet may go from the router that it has reached. Every routing here is minimal and free of
// deadlock.
#pragma once

#include <memory>
#include <vector>

#include "flit/fabric.hpp"

namespace foresim::flit {

// Some virtual channels of one channel.
struct Choice {
  enum class Kind : std::uint8_t {
    fixed,     // the last of its list, taken only when no other can be
    adaptive,  // the emptiest of these is taken
    // As adaptive, but never into a buffer where the packet would stand behind another while it still holds
    // earlier channels: it could not escape from there.
    escapable,
  };

  ChannelId channel = 0;
  std::uint32_t first = 0;
  std::uint32_t end = 0;
  Kind kind = Kind::fixed;
};

class Routing {
 public:
  virtual ~Routing() = default;

  virtual PortId port(NodeId source, NodeId /*target*/) const { return source; }
  // Appends at least one choice.
  virtual void choose(NodeId source, NodeId target, ChannelId arrived_by, std::vector<Choice>& choices) = 0;
};

// `fabric` must outlive the routing. Without `adaptive` there is always one choice.
std::unique_ptr<Routing> make_routing(const Fabric& fabric, bool adaptive);

std::unique_ptr<Routing> make_grid_routing(const Fabric& fabric, bool adaptive);
std::unique_ptr<Routing> make_adaptive_tree_routing(const Fabric& fabric);

}  // namespace foresim::flit
