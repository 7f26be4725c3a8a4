#include "web/network_picture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numbers>
#include <numeric>
#include <set>

namespace foresim::web {
namespace {

constexpr std::size_t most_in_layer = 64;
constexpr std::size_t most_in_grid_side = 16;
constexpr std::size_t left_out = SIZE_MAX;

double middle_of(std::size_t place, std::size_t count) {
  return (static_cast<double>(place) + 0.5) / static_cast<double>(count);
}

class NetworkLayout {
 public:
  explicit NetworkLayout(const trace::NetworkMap& network)
      : network_(network), drawn_as_(network.nodes + network.switches.size(), left_out) {}

  NetworkPicture finish() && {
    if (network_.cables.size() == 1 && network_.cables[0].first == network_.cables[0].second) {
      place_bus();
      return std::move(picture_);
    }
    if (!network_.switches.empty()) {
      place_in_layers();
    } else if (const std::size_t columns = grid_columns(); columns > 1) {
      place_in_grid(columns);
    } else {
      place_in_ring();
    }
    join();
    return std::move(picture_);
  }

 private:
  std::string name_of(std::size_t vertex) const { return name_vertex(network_, vertex); }

  void add_vertex(const std::vector<std::size_t>& members, double x, double y) {
    for (const std::size_t member : members) drawn_as_[member] = picture_.vertices.size();
    const bool is_switch = members.front() >= network_.nodes;
    std::string name = name_of(members.front());
    if (members.size() > 1) {
      name = fmt::format("{} {}, {} to {}", members.size(), is_switch ? "switches" : "nodes", name,
                         name_of(members.back()));
    }
    picture_.vertices.push_back({name, is_switch, x, y});
  }

  // Calls `place(members, share)` for each group of neighbours in a line.
  template <typename Place>
  static void group(const std::vector<std::size_t>& line, Place place) {
    const std::size_t size = (line.size() + most_in_layer - 1) / most_in_layer;
    for (std::size_t first = 0; first < line.size(); first += size) {
      const std::vector<std::size_t> members(&line[first], line.data() + std::min(first + size, line.size()));
      place(members, middle_of(first / size, (line.size() + size - 1) / size));
    }
  }

  std::vector<std::size_t> all_nodes() const {
    std::vector<std::size_t> nodes(network_.nodes);
    std::iota(nodes.begin(), nodes.end(), 0);
    return nodes;
  }

  void place_bus() {
    picture_.layout = "bus";
    group(all_nodes(), [&](const auto& members, double x) { add_vertex(members, x, 0.75); });
    const trace::CableLoad& bus = network_.cables[0];
    picture_.links.push_back({0, 0, 1, static_cast<double>(bus.forth.count()), load(bus, bus.forth)});
    picture_.drawn_as = {0, NetworkPicture::not_drawn};
  }

  // By their distance from the nearest node.
  std::vector<std::size_t> heights() const {
    std::vector<std::size_t> heights(drawn_as_.size(), left_out);
    std::fill_n(heights.begin(), network_.nodes, 0);
    constexpr std::size_t most_layers = 16;
    for (std::size_t height = 0; height < most_layers; ++height) {
      for (const trace::CableLoad& cable : network_.cables) {
        if (heights[cable.first] == height)
          heights[cable.second] = std::min(heights[cable.second], height + 1);
        if (heights[cable.second] == height)
          heights[cable.first] = std::min(heights[cable.first], height + 1);
      }
    }
    return heights;
  }

  void place_in_layers() {
    picture_.layout = "layers";
    // A small job on a large cluster would be lost among the idle nodes.
    std::vector<bool> shown(drawn_as_.size(), network_.nodes <= most_in_layer);
    for (const trace::CableLoad& cable : network_.cables) {
      if (cable.forth + cable.back > Bytes{}) shown[cable.first] = shown[cable.second] = true;
    }
    for (const std::uint32_t node : network_.node_of_rank) shown[node] = true;
    // A job within one node shows it with its switch.
    for (const trace::CableLoad& cable : network_.cables) {
      const auto [lower, upper] = std::minmax(cable.first, cable.second);
      if (lower < network_.nodes && upper >= network_.nodes && shown[lower]) shown[upper] = true;
    }
    picture_.leaves_out = std::count(shown.begin(), shown.end(), false) > 0;
    const std::vector<std::size_t> height = heights();
    std::map<std::size_t, std::vector<std::size_t>> layers;
    for (std::size_t vertex = 0; vertex < height.size(); ++vertex) {
      if (shown[vertex]) layers[height[vertex]].push_back(vertex);
    }
    std::size_t from_top = layers.size();
    for (const auto& layer : layers) {
      const double y = middle_of(--from_top, layers.size());
      group(layer.second, [&](const auto& members, double x) { add_vertex(members, x, y); });
    }
  }

  // Of the distances between the numbers of neighbours, the one that makes the squarest grid.
  std::size_t grid_columns() const {
    std::set<std::size_t> strides;
    for (const trace::CableLoad& cable : network_.cables)
      strides.insert(std::max(cable.first, cable.second) - std::min(cable.first, cable.second));
    std::size_t best = 1;
    const auto longer_side = [&](std::size_t columns) { return std::max(columns, network_.nodes / columns); };
    for (const std::size_t stride : strides) {
      if (stride > 1 && network_.nodes % stride == 0 && longer_side(stride) <= longer_side(best))
        best = stride;
    }
    return best;
  }

  void place_in_grid(std::size_t columns) {
    picture_.layout = "grid";
    const std::size_t rows = network_.nodes / columns;
    const std::size_t across = std::min(columns, most_in_grid_side);
    const std::size_t down = std::min(rows, most_in_grid_side);
    std::vector<std::vector<std::size_t>> blocks(across * down);
    for (std::size_t node = 0; node < network_.nodes; ++node)
      blocks[node / columns * down / rows * across + node % columns * across / columns].push_back(node);
    for (std::size_t block = 0; block < blocks.size(); ++block)
      add_vertex(blocks[block], middle_of(block % across, across), middle_of(block / across, down));
  }

  void place_in_ring() {
    picture_.layout = "ring";
    group(all_nodes(), [&](const auto& members, double share) {
      const double angle = 2 * std::numbers::pi * share;
      add_vertex(members, 0.5 + 0.42 * std::sin(angle), 0.5 - 0.42 * std::cos(angle));
    });
  }

  double load(const trace::CableLoad& cable, Bytes bytes) const {
    if (network_.period <= Duration::zero()) return 0;
    return static_cast<double>(bytes.count()) / cable.bytes_per_second / to_seconds(network_.period);
  }

  void join() {
    std::map<std::pair<std::size_t, std::size_t>, NetworkPicture::Link> links;
    for (const trace::CableLoad& cable : network_.cables) {
      const auto add = [&](std::size_t from, std::size_t to, Bytes bytes) {
        if (from == to || from == left_out || to == left_out) return;
        auto& link = links.try_emplace({from, to}, NetworkPicture::Link{from, to}).first->second;
        ++link.count;
        link.bytes += static_cast<double>(bytes.count());
        link.load = std::max(link.load, load(cable, bytes));
      };
      add(drawn_as_[cable.first], drawn_as_[cable.second], cable.forth);
      add(drawn_as_[cable.second], drawn_as_[cable.first], cable.back);
    }
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> places;
    for (const auto& [ends, link] : links) {
      places[ends] = picture_.links.size();
      picture_.links.push_back(link);
    }
    for (const trace::CableLoad& cable : network_.cables) {
      for (const auto& [from, to] : {std::pair{cable.first, cable.second}, {cable.second, cable.first}}) {
        const auto place = places.find({drawn_as_[from], drawn_as_[to]});
        picture_.drawn_as.push_back(place == places.end() ? NetworkPicture::not_drawn : place->second);
      }
    }
  }

  const trace::NetworkMap& network_;
  std::vector<std::size_t> drawn_as_;  // by the network's vertex
  NetworkPicture picture_;
};

}  // namespace

std::string name_vertex(const trace::NetworkMap& network, std::size_t vertex) {
  return vertex < network.nodes ? fmt::format("node{}", vertex) : network.switches[vertex - network.nodes];
}

NetworkPicture lay_out_network(const trace::NetworkMap& network) {
  if (network.cables.empty() || network.nodes == 0) return {};
  return NetworkLayout(network).finish();
}

}  // namespace foresim::web
