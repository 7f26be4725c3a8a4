// Lays out a simulated run's network for drawing: Platform in viewer/src/data/summary.ts. Switched
// networks stand in layers above their nodes, and direct ones in a grid or a ring. Where vertices are too
// many to tell apart, neighbours are merged, and a merged link shows its busiest member's load.
#pragma once

#include <string>
#include <vector>

#include "trace/network_map.hpp"

namespace foresim::web {

struct NetworkPicture {
  struct Vertex {
    std::string name;
    bool is_switch = false;
    // From 0 to 1, rightwards and downwards.
    double x = 0;
    double y = 0;
  };

  // One direction of `count` cables.
  struct Link {
    std::size_t from = 0;
    std::size_t to = 0;
    std::size_t count = 0;
    double bytes = 0;
    double load = 0;  // the share of the run for which it was busy
  };

  std::string layout;  // "layers", "grid", "ring" or "bus"; empty when there is nothing to draw
  std::vector<Vertex> vertices;
  std::vector<Link> links;
  bool leaves_out = false;  // the vertices that have neither a rank nor traffic

  static constexpr std::size_t not_drawn = SIZE_MAX;
  std::vector<std::size_t> drawn_as;  // by the network's link
};

std::string name_vertex(const trace::NetworkMap& network, std::size_t vertex);
NetworkPicture lay_out_network(const trace::NetworkMap& network);

}  // namespace foresim::web
