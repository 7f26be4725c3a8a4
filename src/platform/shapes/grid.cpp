// Ring, mesh, torus and hypercube: nodes on a grid, each its own router. The first dimension counts
// fastest. A route corrects one dimension after another, the shorter way round, and upwards on a tie.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "platform/shapes/shapes.hpp"

namespace foresim::platform {
namespace {

class Grid final : public Shape {
 public:
  Grid(const Network& network, const Dims& dims, bool wrap, std::string description)
      : nodes_(checked_node_count(network, dims)),
        link_(node_link(network)),
        description_(std::move(description)) {
    std::uint32_t stride = 1;
    std::uint64_t cables = 0;
    for (const std::uint32_t side : dims) {
      if (side == 1) continue;
      // Two nodes are neighbours already, and get no second cable.
      const std::uint32_t span = wrap && side > 2 ? side : side - 1;
      axes_.push_back({side, stride, span, static_cast<CableId>(cables)});
      cables += std::uint64_t{nodes_} / side * span;
      stride *= side;
    }
    links_ = checked_link_count(network, cables);
  }

  NodeId node_count() const override { return nodes_; }
  LinkId link_count() const override { return links_; }
  std::string description() const override { return description_; }

  Dims sides() const override {
    Dims dims;
    for (const Axis& axis : axes_) dims.push_back(axis.side);
    return dims;
  }

  Cable cable(CableId id) const override {
    const Axis& axis = *(std::ranges::upper_bound(axes_, id, {}, &Axis::first_cable) - 1);
    const std::uint32_t index = id - axis.first_cable;
    const std::uint32_t place = index / axis.stride % axis.span;
    const NodeId line_start = index / axis.stride / axis.span * axis.side * axis.stride + index % axis.stride;
    return {line_start + place * axis.stride, line_start + (place + 1) % axis.side * axis.stride};
  }

  std::uint32_t diameter() const override {
    std::uint32_t hops = 0;
    for (const Axis& axis : axes_) hops += axis.wraps() ? axis.side / 2 : axis.side - 1;
    return hops;
  }

  Bisection bisection() const override {
    std::uint64_t least = axes_.empty() ? 0 : UINT64_MAX;
    for (const Axis& axis : axes_)
      least = std::min(least, std::uint64_t{nodes_} / axis.side * (axis.wraps() ? 2 : 1));
    return {least, link_.bandwidth};
  }

  void route(NodeId from, NodeId to, std::vector<LinkId>& links) const override {
    // A message travels along an axis at the target's place on earlier axes, and the source's on later ones.
    NodeId earlier = 0;
    for (auto axis = axes_.begin(); from != to; ++axis) {
      const std::uint32_t start = from % axis->side;
      const std::uint32_t target = to % axis->side;
      from /= axis->side;
      to /= axis->side;
      walk(*axis, axis->first_cable + from * axis->span * axis->stride + earlier, start, target, links);
      earlier += target * axis->stride;
    }
  }

 private:
  struct Axis {
    std::uint32_t side = 1;
    std::uint32_t stride = 1;  // between neighbours' numbers
    std::uint32_t span = 0;    // cables on one line
    CableId first_cable = 0;

    bool wraps() const { return span == side; }
  };

  static void walk(const Axis& axis, CableId line, std::uint32_t place, std::uint32_t target,
                   std::vector<LinkId>& links) {
    const std::uint32_t ahead = target >= place ? target - place : target + axis.side - place;
    const bool upwards = axis.wraps() ? 2 * ahead <= axis.side : target > place;
    while (place != target) {
      if (upwards) {
        links.push_back(2 * (line + place * axis.stride));
        place = place + 1 == axis.side ? 0 : place + 1;
      } else {
        place = (place == 0 ? axis.side : place) - 1;
        links.push_back(2 * (line + place * axis.stride) + 1);
      }
    }
  }

  Link unchanged_link(CableId) const override { return link_; }

  NodeId nodes_;
  LinkId links_ = 0;
  Link link_;
  std::string description_;
  std::vector<Axis> axes_;
};

std::unique_ptr<Shape> make_grid(const Network& network, NodeId nodes, std::uint32_t dimensions, bool wrap) {
  const Dims dims = network.dims.empty() ? dims_to_fit(nodes, dimensions) : network.dims;
  return std::make_unique<Grid>(network, dims, wrap,
                                fmt::format("{} of {}", network.topology, dims_text(dims)));
}

std::unique_ptr<Shape> make_mesh_or_torus(const Network& network, NodeId nodes, bool wrap) {
  if (network.dimensions) check_dims(network, *network.dimensions, "a side for each of its `dimensions`");
  return make_grid(network, nodes, network.dimensions.value_or(2), wrap);
}

}  // namespace

std::unique_ptr<Shape> make_ring(const Network& network, NodeId nodes) {
  check_dims(network, 1, "its nodes");
  return make_grid(network, nodes, 1, true);
}

std::unique_ptr<Shape> make_mesh(const Network& network, NodeId nodes) {
  return make_mesh_or_torus(network, nodes, false);
}
std::unique_ptr<Shape> make_torus(const Network& network, NodeId nodes) {
  return make_mesh_or_torus(network, nodes, true);
}

std::unique_ptr<Shape> make_hypercube(const Network& network, NodeId nodes) {
  const std::uint32_t dimensions = network.dimensions.value_or(std::bit_width(nodes - 1));
  return std::make_unique<Grid>(network, Dims(dimensions, 2), false,
                                fmt::format("hypercube of {} dimensions", dimensions));
}

}  // namespace foresim::platform
