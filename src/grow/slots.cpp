#include "grow/slots.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace foresim::grow {
namespace {

constexpr int reach = 2;
constexpr int steps_along_an_axis = 2 * reach + 1;

Axes narrow_axes_of(const Grid& grid) {
  Axes narrow = 0;
  for (int axis = 0; axis < grid.axes; ++axis) narrow |= grid.extents[axis] == 2 ? only_axis(axis) : 0;
  return narrow;
}

// How many messages go to a neighbour, by the narrow axes along which that lies.
class NeighbourTraffic {
 public:
  void add(const Exchange& exchange, const Layout& layout) {
    for (const Edge& edge : exchange.edges) {
      const Grid& grid = layout.grid_of(edge.from);
      const Point step = grid.displacement(layout.point_of(edge.from), layout.point_of(edge.to));
      by_axes_[axes_of(step) & narrow_axes_of(grid)][{edge.from, edge.to}] += edge.messages;
      for (int axis = 0; axis < grid.axes; ++axis) {
        if (step[axis] != 0) (step[axis] > 0 ? forth_ : back_) |= only_axis(axis);
      }
    }
  }

  // 0 if there is no such neighbour.
  double mean(Axes narrow) const {
    const auto found = by_axes_.find(narrow);
    if (found == by_axes_.end()) return 0;
    double sum = 0;
    for (const auto& [pair, messages] : found->second) sum += static_cast<double>(messages);
    return sum / static_cast<double>(found->second.size());
  }

  Axes both_ways() const { return forth_ & back_; }

 private:
  std::map<Axes, std::map<std::pair<Rank, Rank>, std::uint64_t>> by_axes_;
  Axes forth_ = 0;
  Axes back_ = 0;
};

std::optional<bool> is_periodic_to_mpi(const Recording& recording, const Role& role, int axis) {
  const trace::Communicator* cartesian = cartesian_for(recording, role);
  if (cartesian == nullptr) return std::nullopt;
  std::vector<trace::Dimension> told = cartesian->grid;
  if (std::ssize(told) != role.grid.axes)
    std::erase_if(told, [](trace::Dimension each) { return each.size == 1; });
  if (std::ssize(told) != role.grid.axes || told[axis].size != 2) return std::nullopt;
  return told[axis].periodic;
}

// The wide axes show how many messages one side gets. Without any, an even number in a step means two sides.
NarrowAxis judge(const NeighbourTraffic& own, const NeighbourTraffic& all, const Grid& grid, int axis,
                 std::optional<bool> periodic, std::size_t steps) {
  const NeighbourTraffic& seen = own.mean(0) > 0 ? own : all;
  const auto has_twice = [&](const NeighbourTraffic& traffic) {
    return traffic.mean(only_axis(axis)) > 1.5 * traffic.mean(0);
  };
  if (!has_axis(own.both_ways(), axis) && !has_axis(all.both_ways(), axis)) return NarrowAxis::walls;
  if (periodic == false) return NarrowAxis::walls;
  if (seen.mean(0) == 0) {
    const bool is_even = std::lround(all.mean(only_axis(axis)) / static_cast<double>(steps)) % 2 == 0;
    return is_even ? NarrowAxis::alternate : periodic ? NarrowAxis::one_way : NarrowAxis::walls;
  }
  if (has_twice(seen)) return NarrowAxis::alternate;
  if ((seen.both_ways() & ~narrow_axes_of(grid)) == 0)
    return has_axis(own.both_ways(), axis) ? NarrowAxis::one_way : NarrowAxis::walls;
  return periodic || has_twice(all) ? NarrowAxis::merged : NarrowAxis::walls;
}

void judge_narrow_axes(const Recording& recording, Structure& structure, std::size_t steps) {
  const Layout& layout = structure.layout;
  const auto is_on_a_grid = [](const Pattern& pattern) {
    return pattern.shape == Shape::neighbours && pattern.scope.role != Scope::world;
  };
  std::vector<NeighbourTraffic> by_role(layout.roles().size());
  for (std::size_t index = 0; index < structure.patterns.size(); ++index) {
    const Pattern& pattern = structure.patterns[index];
    if (is_on_a_grid(pattern)) by_role[pattern.scope.role].add(recording.exchanges[index], layout);
  }
  for (std::size_t index = 0; index < structure.patterns.size(); ++index) {
    Pattern& pattern = structure.patterns[index];
    if (!is_on_a_grid(pattern)) continue;
    const Role& role = layout.roles()[pattern.scope.role];
    NeighbourTraffic own;
    own.add(recording.exchanges[index], layout);
    for (int axis = 0; axis < role.grid.axes; ++axis) {
      if (role.grid.extents[axis] != 2) continue;
      pattern.narrow_axes[axis] = judge(own, by_role[pattern.scope.role], role.grid, axis,
                                        is_periodic_to_mpi(recording, role, axis), steps);
    }
  }
}

// `turn` counts the earlier messages to that peer which could have gone either way.
Index slot_of_neighbour(const Layout& layout, const Pattern& pattern, Rank from, Rank to,
                        std::uint32_t& turn) {
  const Grid& grid = layout.grid_of(from);
  Point step = grid.displacement(layout.point_of(from), layout.point_of(to));
  int turning_axes = 0;
  for (int axis = 0; axis < grid.axes; ++axis) {
    if (grid.extents[axis] != 2 || step[axis] == 0 || pattern.narrow_axes[axis] == NarrowAxis::walls)
      continue;
    step[axis] =
        pattern.narrow_axes[axis] == NarrowAxis::alternate && has_axis(turn, turning_axes++) ? -1 : 1;
  }
  turn += turning_axes > 0 ? 1 : 0;
  return slot_of(step);
}

// Whether one line sends to both sides in a row. Otherwise each side has its own line, and they take turns.
bool serves_both_sides(const Exchange& exchange, std::size_t steps) {
  const std::uint64_t messages = std::ranges::max(exchange.edges, {}, &Edge::messages).messages;
  const auto a_step = std::llround(static_cast<double>(messages) / static_cast<double>(steps));
  return (a_step == 0 ? static_cast<std::int64_t>(messages) : a_step) % 2 == 0;
}

Index slot_by_positions(const Pattern& pattern, int from, int to, int size) {
  const int shift = (to - from + size) % size;
  switch (pattern.shape) {
    case Shape::tree: return to < from ? slot_up : slot_down;
    case Shape::butterfly: return std::countr_zero(static_cast<unsigned>(from) ^ static_cast<unsigned>(to));
    case Shape::dissemination:
      return std::countr_zero(static_cast<unsigned>(pattern.backward ? size - shift : shift));
    case Shape::all_pairs: return shift;
    case Shape::neighbours:
    case Shape::star:
    case Shape::mesh:
    case Shape::irregular: break;
  }
  return 0;
}

// Of the logarithms of the sizes, once the pattern's own rule is taken out.
double scatter_of_sizes(const Recording& recording, const Structure& structure, const Exchange& exchange) {
  double sum = 0;
  double squares = 0;
  for (const End end : exchange.ends) {
    const double size = std::log((static_cast<double>(recording.operation(end).bytes.count()) + 1) /
                                 relative_size(recording, structure, end));
    sum += size;
    squares += size * size;
  }
  const auto count = static_cast<double>(exchange.ends.size());
  return squares / count - sum * sum / count / count;
}

void find_rule_of_sizes(const Recording& recording, Structure& structure, Index exchange) {
  Pattern& pattern = structure.patterns[exchange];
  std::vector<Pattern> rules(3, pattern);
  rules[1].size_follows_subtree = pattern.shape == Shape::tree;
  rules[1].growth_a_round = 2;
  rules[2].growth_a_round = 0.5;
  pattern = std::ranges::min(rules, {}, [&](const Pattern& rule) {
    pattern = rule;
    return scatter_of_sizes(recording, structure, recording.exchanges[exchange]);
  });
}

}  // namespace

Index slot_of(const Point& displacement) {
  int slot = 0;
  for (int axis = most_axes - 1; axis >= 0; --axis)
    slot = slot * steps_along_an_axis + displacement[axis] + reach;
  return slot;
}

Point displacement_in(Index slot) {
  Point displacement{};
  for (int& step : displacement) {
    step = static_cast<int>(slot % steps_along_an_axis) - reach;
    slot /= steps_along_an_axis;
  }
  return displacement;
}

void assign_slots(Recording& recording, Structure& structure, std::size_t steps) {
  judge_narrow_axes(recording, structure, steps);
  const Layout& layout = structure.layout;
  std::vector<Index> counters;  // by exchange
  for (const Exchange& exchange : recording.exchanges)
    counters.push_back(!exchange.edges.empty() && serves_both_sides(exchange, steps)
                           ? static_cast<Index>(counters.size())
                           : no_index);
  for (Rank rank = 0; rank < recording.size(); ++rank) {
    absl::flat_hash_map<std::tuple<Rank, trace::Action, Index>, std::uint32_t> turns;
    for (End end{rank, 0}; end.note < recording.ranks[rank].notes.size(); ++end.note) {
      Note& note = recording.note(end);
      const trace::Operation& operation = recording.operation(end);
      if (!note.outward || operation.peer == rank) continue;
      const Pattern& pattern = structure.patterns[note.exchange];
      note.slot = pattern.shape == Shape::neighbours
                      ? slot_of_neighbour(layout, pattern, rank, operation.peer,
                                          turns[{operation.peer, operation.action, counters[note.exchange]}])
                      : slot_by_positions(pattern, layout.position_of(rank, pattern.scope),
                                          layout.position_of(operation.peer, pattern.scope),
                                          layout.size_of(pattern.scope));
      if (const std::optional<End> partner = recording.partner(end))
        recording.note(*partner).slot = note.slot;
    }
  }
  for (Index exchange = 0; exchange < structure.patterns.size(); ++exchange) {
    const Pattern& pattern = structure.patterns[exchange];
    if (pattern.shape == Shape::tree || pattern.is_in_rounds())
      find_rule_of_sizes(recording, structure, exchange);
  }
}

double relative_size(const Recording& recording, const Structure& structure, End end) {
  const Note& note = recording.note(end);
  const Pattern& pattern = structure.patterns[note.exchange];
  if (pattern.is_in_rounds()) return std::pow(pattern.growth_a_round, note.slot);
  if (!pattern.size_follows_subtree) return 1;
  const Layout& layout = structure.layout;
  const int child = std::max(layout.position_of(end.rank, pattern.scope),
                             layout.position_of(recording.operation(end).peer, pattern.scope));
  return pattern.tree.descendants(child, layout.size_of(pattern.scope));
}

}  // namespace foresim::grow
