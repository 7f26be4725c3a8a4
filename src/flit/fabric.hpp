// A platform's network as routers see it: channels with delays in cycles, and every setting decided.
//
// The first channels are the shape's links, under their own numbers. In a grid every node is a router, and
// further channels join the two. In other shapes only the switches are routers, and a node's cable is its
// port.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "platform/shape.hpp"

namespace foresim::flit {

using platform::NodeId;
using platform::Switching;
using Cycle = std::uint64_t;
using ChannelId = std::uint32_t;
using PortId = std::uint32_t;  // a way from a node into the network

inline constexpr Cycle never = std::numeric_limits<Cycle>::max();
inline constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
inline constexpr std::uint32_t default_packet_flits = 32;

struct Channel {
  platform::Vertex from = 0;
  platform::Vertex to = 0;
  bool from_node = false;
  bool to_node = false;
  double period = 1;        // cycles between flits; more than 1 on all but the fastest links
  Cycle flit_cycles = 1;    // from a flit's turn at the sender until it is in the next buffer
  Cycle credit_cycles = 1;  // from its leaving that buffer until the sender knows

  Cycle round_trip() const { return flit_cycles + credit_cycles; }
};

class Fabric {
 public:
  // `shape` must outlive the fabric. Settings that cannot work throw InputError.
  Fabric(const platform::Platform& platform, const platform::Shape& shape);

  bool is_grid() const { return !sides.empty(); }
  bool has_port_per_link() const { return is_grid() && keys.node_ports == platform::NodePorts::per_link; }
  // In a grid, the way out to the node for a packet that has reached its router by `arrived_by`.
  ChannelId ejection_after(ChannelId arrived_by) const;
  // The cycles that a packet's head spends in a router before its first turn at the switch.
  Cycle head_cycles() const { return keys.route_cycles + keys.allocate_cycles; }

  const platform::Shape& shape;
  platform::Routers keys;
  Switching switching;
  NodeId nodes;
  std::vector<std::uint32_t> sides;  // of a grid
  bool wraps;
  Bandwidth fastest;  // a flit a cycle
  Duration cycle{};   // zero where links have no bandwidth
  std::vector<Channel> channels;
  std::vector<ChannelId> injections;  // by port, which is a node or else a link that leaves one
  // Routes that could wait for each other in a circle are kept apart on two classes of virtual channels.
  std::uint32_t classes = 1;
  std::uint32_t virtual_channels = 0;
  std::uint32_t packet_flits = 0;  // at most
  std::uint32_t buffer_flits = 0;

 private:
  void choose_virtual_channels(const std::string& topology);
  void choose_cycle();
  void add_channel(Channel channel, const platform::Link& link);
  void lay_channels();
  void choose_buffers();
};

// Whether any link has a bandwidth.
bool limits_bandwidth(const platform::Topology& topology);

}  // namespace foresim::flit
