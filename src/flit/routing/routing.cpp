#include "flit/routing/routing.hpp"

#include <algorithm>

namespace foresim::flit {
namespace {

// The shape's own routes through switches. On a tree they go up and then down, which cannot close a circle. A
// dragonfly's can, so there a route's last link between switches has a class of its own.
class ShapeRouting final : public Routing {
 public:
  explicit ShapeRouting(const Fabric& fabric) : fabric_(fabric) {}

  void choose(NodeId source, NodeId target, ChannelId arrived_by, std::vector<Choice>& choices) override {
    Choice choice{.channel = arrived_by ^ 1U, .end = fabric_.virtual_channels};
    if (source != target) {
      route_.clear();
      fabric_.shape.route(source, target, route_);
      const auto next = std::ranges::find(route_, arrived_by) + 1;
      choice.channel = *next;
      const auto links_left = route_.end() - next;
      if (fabric_.classes == 2 && links_left > 1)
        (links_left == 2 ? choice.first : choice.end) = fabric_.virtual_channels / 2;
    }
    choices.push_back(choice);
  }

 private:
  const Fabric& fabric_;
  std::vector<platform::LinkId> route_;
};

}  // namespace

std::unique_ptr<Routing> make_routing(const Fabric& fabric, bool adaptive) {
  if (fabric.is_grid()) return make_grid_routing(fabric, adaptive);
  return adaptive ? make_adaptive_tree_routing(fabric) : std::make_unique<ShapeRouting>(fabric);
}

}  // namespace foresim::flit
