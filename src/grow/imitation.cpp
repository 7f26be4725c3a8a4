#include "grow/imitation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "errors/input_error.hpp"

namespace foresim::grow {
namespace {

using Proportions = std::array<double, most_axes>;

bool has_several_counts(std::span<const Evidence> evidence) {
  return std::ranges::any_of(
      evidence, [&](const Evidence& one) { return one.layout.ranks() != evidence.front().layout.ranks(); });
}

std::vector<int> sizes_of_roles(std::span<const Evidence> evidence, Rank ranks) {
  const std::vector<Role>& roles = evidence.front().layout.roles();
  std::vector<int> sizes;
  std::vector<int> growing;
  int left = ranks;
  double recorded = 0;
  for (int role = 0; role < std::ssize(roles); ++role) {
    sizes.push_back(roles[role].grid.size());
    if (is_fixed_role(evidence, role) && (role + 1 < std::ssize(roles) || !growing.empty())) {
      left -= sizes.back();
    } else {
      growing.push_back(role);
      recorded += sizes.back();
    }
  }
  if (left < std::ssize(growing))
    throw InputError("this program's ranks have {} roles, which take at least {} ranks", roles.size(),
                     ranks - left + std::ssize(growing));
  auto others = static_cast<int>(growing.size());
  for (const int role : growing) {
    const int share =
        std::clamp(static_cast<int>(std::lround(left * (sizes[role] / recorded))), 1, left - --others);
    recorded -= std::exchange(sizes[role], share);
    left -= share;
  }
  return sizes;
}

// Roles stay in blocks, or in turn, as they were.
std::vector<Role> place_roles(const Layout& recorded, const std::vector<int>& sizes) {
  std::vector<std::pair<double, int>> order;
  for (int role = 0; role < std::ssize(sizes); ++role) {
    const std::vector<Rank>& members = recorded.roles()[role].members;
    const auto count = static_cast<double>(members.size());
    const double stride = count > 1 ? (members.back() - members.front()) / (count - 1) : 1;
    for (int member = 0; member < sizes[role]; ++member) {
      const double at = member * count / sizes[role];
      const double first = stride > 1.5 ? members.front() * count / sizes[role] : members.front();
      order.emplace_back(first + at * stride, role);
    }
  }
  std::ranges::sort(order);
  std::vector<Role> roles(sizes.size());
  for (Rank rank = 0; rank < std::ssize(order); ++rank) roles[order[rank].second].members.push_back(rank);
  return roles;
}

bool is_balanced(const Grid& grid) {
  return std::ranges::none_of(grids_of(grid.size(), grid.axes, 1),
                              [&](const Grid& other) { return other.elongation() < grid.elongation(); });
}

// 0 for an axis that keeps its extent.
Proportions proportions_of(std::span<const Evidence> evidence, int role) {
  const auto grid_in = [&](const Evidence& one) -> const Grid& { return one.layout.roles()[role].grid; };
  const Grid& grid = grid_in(evidence.front());
  const bool all_balanced = std::ranges::all_of(evidence, is_balanced, grid_in);
  Proportions proportions{};
  for (int axis = 0; axis < grid.axes; ++axis) {
    double logarithm = 0;
    for (const Evidence& one : evidence)
      logarithm += std::log(grid_in(one).extents[axis] / std::pow(grid_in(one).size(), 1.0 / grid.axes)) /
                   static_cast<double>(evidence.size());
    const bool never_changes = std::ranges::all_of(
        evidence, [&](const Evidence& one) { return grid_in(one).extents[axis] == grid.extents[axis]; });
    const bool is_fixed =
        has_several_counts(evidence) ? never_changes : grid.extents[axis] == 2 && grid.elongation() > 4;
    // Grids as near to cubes as can be show only which axes get the larger extents.
    proportions[axis] = all_balanced ? std::exp(logarithm / 1000) : is_fixed ? 0 : std::exp(logarithm);
  }
  return proportions;
}

Grid grid_like(const Grid& recorded, const Proportions& proportions, int size) {
  return std::ranges::min(grids_of(size, recorded.axes, 1), {}, [&](const Grid& grid) {
    double change_of_fixed = 0;
    double scatter = 0;
    for (int axis = 0; axis < grid.axes; ++axis) {
      if (proportions[axis] == 0) {
        change_of_fixed += std::abs(std::log(1.0 * grid.extents[axis] / recorded.extents[axis]));
      } else {
        scatter += std::pow(std::log(grid.extents[axis] / proportions[axis]), 2);
      }
    }
    // Rounded, so that grids which are as good come in the order of MPI_Dims_create.
    return std::pair{change_of_fixed, std::round(1e9 * scatter)};
  });
}

Grid stated_grid(const std::vector<int>& extents, const Grid& recorded, int size) {
  if (std::ssize(extents) != recorded.axes)
    throw InputError("--grid has {} extents, but the recorded ranks form a grid of {}", extents.size(),
                     recorded.text());
  Grid grid{.axes = recorded.axes};
  std::ranges::copy(extents, grid.extents.begin());
  if (std::accumulate(extents.begin(), extents.end(), 1.0, std::multiplies{}) != size)
    throw InputError("--grid {} does not hold {} ranks", grid.text(), size);
  return grid;
}

int imitated_coordinate(int coordinate, int extent, int recorded) {
  if (extent == recorded) return coordinate;
  if (recorded <= 2) return coordinate % recorded;
  // The outermost ranks lack neighbours, and those next to them may be served from other lines.
  const int margin = recorded >= 6 ? 2 : 1;
  if (coordinate < margin) return coordinate;
  if (extent - coordinate <= margin) return recorded - (extent - coordinate);
  const int lowest = margin;
  const int highest = recorded - 1 - margin;
  if (lowest == highest) return lowest;
  const double at = 1.0 * coordinate * (recorded - 1) / (extent - 1);
  int nearest = 2 * static_cast<int>(std::lround((at - coordinate % 2) / 2)) + coordinate % 2;
  while (nearest < lowest) nearest += 2;
  while (nearest > highest) nearest -= 2;
  return nearest;
}

}  // namespace

bool is_fixed_role(std::span<const Evidence> evidence, int role) {
  const auto size_in = [&](const Evidence& one) { return one.layout.roles()[role].grid.size(); };
  const int size = size_in(evidence.front());
  if (evidence.front().layout.roles().size() == 1) return false;
  return has_several_counts(evidence)
             ? std::ranges::all_of(evidence, [&](const Evidence& one) { return size_in(one) == size; })
             : size == 1;
}

Imitation::Imitation(const Example& example, std::span<const Evidence> evidence, Rank ranks,
                     const std::vector<int>& grid)
    : recorded_(example.structure.layout), models_(ranks), places_(ranks) {
  const std::vector<int> sizes = sizes_of_roles(evidence, ranks);
  std::vector<Role> roles = ranks == recorded_.ranks() ? recorded_.roles() : place_roles(recorded_, sizes);
  const auto largest = std::ranges::max_element(sizes) - sizes.begin();
  for (int role = 0; role < std::ssize(roles); ++role) {
    const Grid& recorded = recorded_.roles()[role].grid;
    const Proportions& proportions = proportions_.emplace_back(proportions_of(evidence, role));
    if (role == largest && !grid.empty()) {
      roles[role].grid = stated_grid(grid, recorded, sizes[role]);
    } else {
      roles[role].grid =
          sizes[role] == recorded.size() ? recorded : grid_like(recorded, proportions, sizes[role]);
    }
  }
  grown_ = Layout(std::move(roles));
  for (int role = 0; role < std::ssize(sizes); ++role) map_role(role, example);
  add_images({});
  for (const std::vector<int>& images : images_in({})) {
    for (int place = 0; place < std::ssize(images); ++place) places_[images[place]] = place;
  }
  for (const Pattern& pattern : example.structure.patterns) add_images(pattern.scope);
  for (const trace::Communicator& communicator : example.recording.definitions.communicators)
    add_images(recorded_.scope_of(communicator.members).value_or(Scope{}));
}

void Imitation::map_role(int role, const Example& example) {
  const Role& recorded = recorded_.roles()[role];
  double without_grid = 0;
  for (std::size_t exchange = 0; exchange < example.structure.patterns.size(); ++exchange) {
    const Pattern& pattern = example.structure.patterns[exchange];
    const double cost = pattern.scope.role == role ? example.recording.exchanges[exchange].cost : 0;
    without_grid += pattern.shape == Shape::mesh || pattern.shape == Shape::irregular ? cost : -cost;
  }
  tiled_.push_back(recorded.grid.axes == 1 && without_grid > 0);
  for (const Rank rank : grown_.roles()[role].members) {
    Point point = grown_.point_of(rank);
    for (int axis = 0; axis < recorded.grid.axes; ++axis) {
      point[axis] = tiled_.back() ? point[axis] % recorded.grid.extents[axis]
                                  : imitated_coordinate(point[axis], grown_.grid_of(rank).extents[axis],
                                                        recorded.grid.extents[axis]);
    }
    models_[rank] = recorded_.rank_at(role, point);
  }
}

void Imitation::add_images(Scope scope) {
  const auto [entry, added] = images_.try_emplace(scope, recorded_.size_of(scope));
  const Rank fellow = scope.role == Scope::world ? 0 : grown_.roles()[scope.role].members.front();
  for (int position = 0; added && position < grown_.size_of(scope); ++position)
    entry->second[recorded_.position_of(models_[grown_.rank_at(fellow, scope, position)], scope)].push_back(
        position);
}

}  // namespace foresim::grow
