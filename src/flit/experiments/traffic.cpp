#include "flit/experiments/traffic.hpp"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cmath>

#include "errors/input_error.hpp"
#include "errors/suggestion.hpp"
#include "units/typed_text.hpp"

namespace foresim::flit {
namespace {

std::string pattern_named(const std::string& typed) {
  const std::vector<std::string_view> names{"uniform",   "transpose", "bit-complement",
                                            "neighbour", "tornado",   "hot-spot"};
  const std::string spelt = absl::StrReplaceAll(lower_case(typed), {{"bor", "bour"}});
  const auto found =
      std::ranges::find_if(names, [&](std::string_view name) { return same_name(spelt, name); });
  if (found == names.end())
    throw InputError("the traffic \"{}\" is unknown; {}", typed, suggest(typed, names));
  return std::string(*found);
}

NodeId transposed(NodeId source, NodeId nodes) {
  const auto side = static_cast<NodeId>(std::lround(std::sqrt(nodes)));
  if (side * side != nodes) {
    throw InputError("transpose traffic needs a square number of nodes, such as 64 or 256, and there are {}",
                     nodes);
  }
  return source % side * side + source / side;
}

// Just short of half way round each dimension.
NodeId across_rings(NodeId source, const std::vector<std::uint32_t>& sides) {
  NodeId target = 0;
  NodeId stride = 1;
  for (const std::uint32_t side : sides) {
    target += (source / stride + (side - 1) / 2) % side * stride;
    stride *= side;
  }
  return target;
}

}  // namespace

Traffic::Traffic(const std::string& pattern, const Fabric& fabric, HotSpot hot_spot)
    : name_(pattern_named(pattern)), partners_(fabric.nodes, hot_spot.node) {
  const NodeId nodes = fabric.nodes;
  if (name_ == "uniform") {
    partner_share_ = 0;
    return;
  }
  if (name_ == "hot-spot") {
    if (hot_spot.node >= nodes)
      throw InputError("the hot spot cannot be node {}; give 0 to {}", hot_spot.node, nodes - 1);
    partner_share_ = hot_spot.fraction;
    return;
  }
  // Where there are no rows to go along, the nodes make one in the order of their numbers.
  const bool has_rows = std::ranges::any_of(fabric.sides, [](std::uint32_t side) { return side > 2; });
  const std::vector<std::uint32_t> sides = has_rows ? fabric.sides : std::vector{nodes};
  const NodeId row = fabric.is_grid() ? fabric.sides[0] : nodes;
  for (NodeId source = 0; source < nodes; ++source) {
    NodeId& target = partners_[source];
    if (name_ == "transpose") target = transposed(source, nodes);
    if (name_ == "bit-complement") target = nodes - 1 - source;
    if (name_ == "neighbour") target = source / row * row + (source + 1) % row;
    if (name_ == "tornado") target = across_rings(source, sides);
  }
}

}  // namespace foresim::flit
