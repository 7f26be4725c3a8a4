#include "grow/pattern.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace foresim::grow {
namespace {

// Patterns that need no grid are as good on any, and a grid that is filled is a little better still.
constexpr double fit_without_grid = 0.95;
constexpr double fit_of_a_mesh = 0.5;
constexpr double least_fill = 0.7;
// On fewer ranks a hypercube is also a grid of three axes.
constexpr int plainly_no_grid = 16;

// An exchange's edges between positions in a slab, with the messages of all slabs.
class SlabGraph {
 public:
  SlabGraph(const Exchange& exchange, const Layout& layout, Scope scope) : size_(layout.size_of(scope)) {
    for (const Edge& edge : exchange.edges)
      messages_[{layout.position_of(edge.from, scope), layout.position_of(edge.to, scope)}] += edge.messages;
    for (const auto& [pair, count] : messages_) both_ways_[std::minmax(pair.first, pair.second)] += count;
  }

  int size() const { return size_; }

  std::optional<int> hub(std::size_t fewest_spokes) const {
    const auto [one, other] = both_ways_.begin()->first;
    for (const int hub : {one, other}) {
      const bool is_in_all = std::ranges::all_of(
          both_ways_, [&](const auto& each) { return each.first.first == hub || each.first.second == hub; });
      if (is_in_all && both_ways_.size() >= fewest_spokes) return hub;
    }
    return std::nullopt;
  }

  // Every edge carries as many messages as the others, up and down.
  std::optional<Tree> tree() const {
    if (size_ < 4 || std::ssize(both_ways_) != size_ - 1) return std::nullopt;
    const auto count_of = [&](int from, int to) {
      const auto found = messages_.find({from, to});
      return found == messages_.end() ? 0 : found->second;
    };
    using enum Tree::Kind;
    for (const Tree tree : {Tree{nearest_first}, Tree{farthest_first}, Tree{heap, 2}, Tree{heap, 3},
                            Tree{heap, 4}, Tree{heap, 8}}) {
      bool fits = tree.parent(size_ - 1) != 0 || tree.kind != heap;
      for (int child = 1; fits && child < size_; ++child) {
        const int parent = tree.parent(child);
        fits = both_ways_.contains({parent, child}) && count_of(child, parent) == count_of(1, 0) &&
               count_of(parent, child) == count_of(0, 1);
      }
      if (fits) return tree;
    }
    return std::nullopt;
  }

  bool is_butterfly() const {
    const auto bits = static_cast<unsigned>(size_);
    return size_ >= 4 && std::has_single_bit(bits) &&
           2 * std::ssize(both_ways_) == std::int64_t{size_} * std::countr_zero(bits) &&
           std::ranges::all_of(both_ways_, [](const auto& each) {
             return std::has_single_bit(static_cast<unsigned>(each.first.first) ^
                                        static_cast<unsigned>(each.first.second));
           });
  }

  bool is_dissemination(bool backward) const {
    const auto rounds = static_cast<std::int64_t>(std::bit_width(static_cast<unsigned>(size_ - 1)));
    return rounds >= 3 && std::ssize(messages_) == size_ * rounds &&
           std::ranges::all_of(messages_, [&](const auto& each) {
             const int shift = each.first.second - each.first.first;
             return std::has_single_bit(static_cast<unsigned>(((backward ? -shift : shift) + size_) % size_));
           });
  }

  double density() const { return 2.0 * static_cast<double>(both_ways_.size()) / size_ / (size_ - 1); }

  // Partners that are drawn at random also come to all pairs in time, but not equally often.
  bool is_even() const {
    std::map<std::uint64_t, std::size_t> pairs_by_count;
    std::size_t most = 0;
    for (const auto& [pair, count] : both_ways_) most = std::max(most, ++pairs_by_count[count]);
    return 5 * most >= 4 * both_ways_.size();
  }

  // Parts that touch one part mostly touch each other too, which ranks that are picked at random do not.
  bool is_mesh() const {
    constexpr double least_clustering = 0.25;
    if (messages_.size() != 2 * both_ways_.size() || !is_even()) return false;
    std::vector<std::vector<int>> neighbours(size_);
    for (const auto& [pair, count] : messages_) neighbours[pair.first].push_back(pair.second);
    double corners = 0;
    double closed = 0;
    for (const std::vector<int>& around : neighbours) {
      for (std::size_t one = 0; one < around.size(); ++one) {
        for (std::size_t other = 0; other < one; ++other, ++corners)
          closed += messages_.contains({around[one], around[other]}) ? 1 : 0;
      }
    }
    return closed > corners * std::max(least_clustering, std::min(1.5 * density(), 0.5));
  }

 private:
  int size_;
  std::map<std::pair<int, int>, std::uint64_t> messages_;
  std::map<std::pair<int, int>, std::uint64_t> both_ways_;
};

Point displacement_of(const Edge& edge, const Layout& layout) {
  return layout.grid_of(edge.from).displacement(layout.point_of(edge.from), layout.point_of(edge.to));
}

Scope scope_of(const Exchange& exchange, const Layout& layout) {
  Scope scope{layout.role_of(exchange.edges.front().from)};
  for (const Edge& edge : exchange.edges) {
    if (layout.role_of(edge.from) != scope.role || layout.role_of(edge.to) != scope.role) return {};
    scope.axes |= axes_of(displacement_of(edge, layout));
  }
  return scope;
}

bool is_within_reach(const Exchange& exchange, const Layout& layout) {
  return std::ranges::all_of(exchange.edges, [&](const Edge& edge) {
    const Point step = displacement_of(edge, layout);
    for (int axis = 0; axis < most_axes; ++axis) {
      if (std::abs(step[axis]) > (layout.grid_of(edge.from).extents[axis] >= 5 ? 2 : 1)) return false;
    }
    return true;
  });
}

// On a periodic grid of up to three ranks a side, all ranks are neighbours. But faces are larger than
// corners.
bool has_faces_and_corners(const Exchange& exchange, const Layout& layout) {
  std::map<int, std::pair<double, double>> by_axes;
  for (const Edge& edge : exchange.edges) {
    auto& [bytes, messages] = by_axes[std::popcount(axes_of(displacement_of(edge, layout)))];
    bytes += edge.bytes;
    messages += static_cast<double>(edge.messages);
  }
  const auto mean_of = [](const auto& entry) { return entry.second.first / entry.second.second; };
  return by_axes.size() == 1 || mean_of(*by_axes.begin()) > 2 * mean_of(*by_axes.rbegin());
}

class Classifier {
 public:
  Classifier(const Exchange& exchange, const Layout& layout)
      : exchange_(exchange),
        layout_(layout),
        pattern_{.scope = scope_of(exchange, layout)},
        graph_(exchange, layout, pattern_.scope) {}

  // With `may_be_neighbours`, that shape is given to whatever is within reach, and its fit is yet to be
  // found.
  Pattern pattern(bool may_be_neighbours) {
    constexpr double all_but_a_few = 0.9;
    const bool is_near =
        may_be_neighbours && pattern_.scope.role != Scope::world && is_within_reach(exchange_, layout_);
    const bool is_dense = graph_.density() >= (exchange_.in_all_to_all ? 0.5 : all_but_a_few);
    if (is_dense && exchange_.in_all_to_all) return as(Shape::all_pairs);
    if (const std::optional<int> hub = graph_.hub(fewest_spokes())) {
      pattern_.hub = *hub;
      return as(Shape::star);
    }
    if (const std::optional<Tree> tree = exchange_.in_all_to_all ? std::nullopt : graph_.tree()) {
      pattern_.tree = *tree;
      return as(Shape::tree);
    }
    if (graph_.is_butterfly() && (!is_near || graph_.size() >= plainly_no_grid)) return as(Shape::butterfly);
    pattern_.backward = graph_.is_dissemination(true);
    if (pattern_.backward || graph_.is_dissemination(false)) return as(Shape::dissemination);
    if (is_near && (!is_dense || graph_.size() < 4 || has_faces_and_corners(exchange_, layout_)))
      return as(Shape::neighbours, 0);
    if (is_dense && graph_.is_even()) return as(Shape::all_pairs);
    return graph_.is_mesh() ? as(Shape::mesh, fit_of_a_mesh) : as(Shape::irregular, 0);
  }

 private:
  // A master serves at least half of a role.
  std::size_t fewest_spokes() const {
    if (pattern_.scope.role != Scope::world) return std::max(3, graph_.size() / 2);
    const Edge& edge = exchange_.edges.front();
    return std::max<std::size_t>(
        std::max(layout_.grid_of(edge.from).size(), layout_.grid_of(edge.to).size()) / 2, 1);
  }

  Pattern as(Shape shape, double fit = fit_without_grid) {
    pattern_.shape = shape;
    pattern_.fit = fit;
    return pattern_;
  }

  const Exchange& exchange_;
  const Layout& layout_;
  Pattern pattern_;
  SlabGraph graph_;
};

// For each displacement, the share of the ranks with such a neighbour that send to it. All exchanges count
// together, since even and odd ranks often send from different lines.
class Fill {
 public:
  explicit Fill(const Layout& layout) : layout_(layout), wrapping_(layout.roles().size()) {}

  void add(const Edge& edge) {
    const int role = layout_.role_of(edge.from);
    const Point step = displacement_of(edge, layout_);
    senders_[{role, step}].insert(edge.from);
    for (int axis = 0; axis < most_axes; ++axis) {
      if (layout_.point_of(edge.from)[axis] + step[axis] != layout_.point_of(edge.to)[axis])
        wrapping_[role] |= only_axis(axis);
    }
  }

  double at(const Edge& edge) const {
    const int role = layout_.role_of(edge.from);
    const Point step = displacement_of(edge, layout_);
    double possible = 1;
    for (int axis = 0; axis < most_axes; ++axis)
      possible *= layout_.grid_of(edge.from).extents[axis] -
                  (has_axis(wrapping_[role], axis) ? 0 : std::abs(step[axis]));
    return static_cast<double>(senders_.at({role, step}).size()) / possible;
  }

 private:
  const Layout& layout_;
  std::vector<Axes> wrapping_;  // by role
  std::map<std::pair<int, Point>, std::set<Rank>> senders_;
};

}  // namespace

std::string_view name_of(Shape shape) {
  switch (shape) {
    case Shape::neighbours: return "neighbours";
    case Shape::star: return "master";
    case Shape::tree: return "tree";
    case Shape::butterfly: return "butterfly";
    case Shape::dissemination: return "dissemination";
    case Shape::all_pairs: return "all-to-all";
    case Shape::mesh: return "mesh";
    case Shape::irregular: break;
  }
  return "none";
}

std::vector<Pattern> patterns_of(const Recording& recording, const Layout& layout) {
  std::vector<Pattern> patterns;
  Fill fill(layout);
  for (const Exchange& exchange : recording.exchanges) {
    // What a rank sends only to itself needs no pattern.
    patterns.push_back(exchange.edges.empty() ? Pattern{.shape = Shape::neighbours, .fit = 1}
                                              : Classifier(exchange, layout).pattern(true));
    if (patterns.back().shape != Shape::neighbours) continue;
    for (const Edge& edge : exchange.edges) fill.add(edge);
  }
  for (std::size_t index = 0; index < patterns.size(); ++index) {
    const Exchange& exchange = recording.exchanges[index];
    Pattern& pattern = patterns[index];
    if (pattern.shape != Shape::neighbours || exchange.edges.empty()) continue;
    for (const Edge& edge : exchange.edges)
      pattern.fit += fill.at(edge) / static_cast<double>(exchange.edges.size());
    if (pattern.fit < least_fill) pattern = Classifier(exchange, layout).pattern(false);
  }
  return patterns;
}

const trace::Communicator* cartesian_for(const Recording& recording, const Role& role) {
  const trace::Communicator* found = nullptr;
  for (const trace::Communicator& communicator : recording.definitions.communicators) {
    const bool is_all = communicator.members.empty() && std::ssize(role.members) == recording.size();
    if (!communicator.grid.empty() && (is_all || communicator.members == role.members)) found = &communicator;
  }
  return found;
}

}  // namespace foresim::grow
