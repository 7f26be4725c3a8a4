// Adaptive up/down routing on a fat tree: up by any link until the target is below, then down the only way.
#include <algorithm>

#include "flit/routing/routing.hpp"

namespace foresim::flit {
namespace {

class AdaptiveTreeRouting final : public Routing {
 public:
  // A tree's cables lead upwards, and are numbered level by level, in the order of their lower ends.
  explicit AdaptiveTreeRouting(const Fabric& fabric)
      : fabric_(fabric), vertices_(fabric.nodes + fabric.shape.switch_count()) {
    for (NodeId node = 0; node < fabric.nodes; ++node) vertices_[node] = {.first = node, .covered = 1};
    for (ChannelId link = 0; link < fabric.shape.link_count(); link += 2) {
      Branching& child = vertices_[fabric.channels[link].from];
      Branching& parent = vertices_[fabric.channels[link].to];
      child.up.push_back(link);
      parent.down.push_back(link + 1);
      parent.first = std::min(parent.first, child.first);
      parent.covered += child.covered;
    }
  }

  void choose(NodeId /*source*/, NodeId target, ChannelId arrived_by, std::vector<Choice>& choices) override {
    const Branching& here = vertices_[fabric_.channels[arrived_by].to];
    if (target - here.first < here.covered) {
      const std::size_t child = (target - here.first) / (here.covered / here.down.size());
      choices.push_back({here.down[child], 0, fabric_.virtual_channels});
      return;
    }
    // The first of equally empty links is taken, so each target starts from another.
    for (std::size_t i = 0; i < here.up.size(); ++i) {
      choices.push_back(
          {here.up[(target + i) % here.up.size()], 0, fabric_.virtual_channels, Choice::Kind::adaptive});
    }
  }

 private:
  struct Branching {
    NodeId first = none;  // of the nodes below
    NodeId covered = 0;
    std::vector<ChannelId> up;
    std::vector<ChannelId> down;
  };

  const Fabric& fabric_;
  std::vector<Branching> vertices_;
};

}  // namespace

std::unique_ptr<Routing> make_adaptive_tree_routing(const Fabric& fabric) {
  return std::make_unique<AdaptiveTreeRouting>(fabric);
}

}  // namespace foresim::flit
