// Dimension-order routing on ring, mesh, torus and hypercube. Along a ring, packets that cross from its last
// place to its first keep to one class of virtual channels, and all others to the other. Neither class goes
// all the way round: the first never passes the ring's middle, since no route is longer than half of it.
//
// Adaptive routing is Duato's: one virtual channel of each class is routed as above, and the rest lead any
// way that brings the target nearer.
#include "flit/routing/routing.hpp"

namespace foresim::flit {
namespace {

class GridRouting final : public Routing {
 public:
  GridRouting(const Fabric& fabric, bool adaptive)
      : fabric_(fabric),
        axes_(fabric.sides.size()),
        ordered_lanes_(adaptive ? fabric.classes : fabric.virtual_channels),
        ways_(2 * axes_ * fabric.nodes) {
    for (NodeId node = 0; node < fabric.nodes; ++node) {
      NodeId rest = node;
      for (const std::uint32_t side : fabric.sides) {
        places_.push_back(rest % side);
        rest /= side;
      }
    }
    for (ChannelId link = 0; link < fabric.shape.link_count(); ++link) {
      const Channel& channel = fabric.channels[link];
      const std::size_t axis = next_axis(channel.from, channel.to, 0);
      // A cable's first link leads upwards.
      ways_[2 * (channel.from * axes_ + axis) + link % 2] = link;
    }
  }

  PortId port(NodeId source, NodeId target) const override {
    if (!fabric_.has_port_per_link()) return source;
    // Any port will do for a packet to the node itself.
    if (source == target) target = source == 0 ? 1 : 0;
    return way(source, target, next_axis(source, target, 0));
  }

  void choose(NodeId source, NodeId target, ChannelId arrived_by, std::vector<Choice>& choices) override {
    const std::uint32_t lanes = fabric_.virtual_channels;
    const NodeId here = fabric_.channels[arrived_by].to;
    if (here == target) {
      choices.push_back({fabric_.ejection_after(arrived_by), 0, lanes});
      return;
    }
    const std::size_t first = next_axis(here, target, 0);
    if (ordered_lanes_ < lanes) {
      for (std::size_t axis = first; axis < axes_; axis = next_axis(here, target, axis + 1))
        choices.push_back({way(here, target, axis), ordered_lanes_, lanes, Choice::Kind::escapable});
    }
    Choice ordered{way(here, target, first), 0, ordered_lanes_};
    if (fabric_.wraps && fabric_.sides[first] > 3) {
      const bool downwards = ordered.channel % 2 == 1;
      const bool crosses = downwards == (place(source, first) < place(target, first));
      (crosses ? ordered.end : ordered.first) = ordered_lanes_ / 2;
    }
    choices.push_back(ordered);
  }

 private:
  std::uint32_t place(NodeId node, std::size_t axis) const { return places_[node * axes_ + axis]; }

  // The first from `axis` on along which the two differ.
  std::size_t next_axis(NodeId here, NodeId target, std::size_t axis) const {
    while (axis < axes_ && place(here, axis) == place(target, axis)) ++axis;
    return axis;
  }

  ChannelId way(NodeId here, NodeId target, std::size_t axis) const {
    const std::uint32_t side = fabric_.sides[axis];
    const std::uint32_t from = place(here, axis);
    const std::uint32_t to = place(target, axis);
    bool downwards = to < from;
    if (fabric_.wraps && side > 2) {
      const std::uint32_t ahead = downwards ? to + side - from : to - from;
      downwards =
          2 * ahead == side ? fabric_.keys.ties == platform::Ties::split && from % 2 == 1 : 2 * ahead > side;
    }
    return ways_[2 * (here * axes_ + axis) + (downwards ? 1 : 0)];
  }

  const Fabric& fabric_;
  std::size_t axes_;
  std::uint32_t ordered_lanes_;        // the virtual channels that keep to dimension order
  std::vector<std::uint32_t> places_;  // by node and axis
  std::vector<ChannelId> ways_;        // by node, axis and direction
};

}  // namespace

std::unique_ptr<Routing> make_grid_routing(const Fabric& fabric, bool adaptive) {
  return std::make_unique<GridRouting>(fabric, adaptive);
}

}  // namespace foresim::flit
