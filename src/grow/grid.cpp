#include "grow/grid.hpp"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <cstdlib>

namespace foresim::grow {

int Grid::size(Axes spanned) const {
  int places = 1;
  for (int axis = 0; axis < axes; ++axis) places *= has_axis(spanned, axis) ? extents[axis] : 1;
  return places;
}

int Grid::position(const Point& point, Axes spanned) const {
  int place = 0;
  for (int axis = 0; axis < axes; ++axis) {
    if (has_axis(spanned, axis)) place = place * extents[axis] + point[axis];
  }
  return place;
}

Point Grid::moved_to(Point point, Axes spanned, int position) const {
  for (int axis = axes - 1; axis >= 0; --axis) {
    if (!has_axis(spanned, axis)) continue;
    point[axis] = position % extents[axis];
    position /= extents[axis];
  }
  return point;
}

Point Grid::displacement(const Point& from, const Point& to) const {
  Point step{};
  for (int axis = 0; axis < axes; ++axis) {
    step[axis] = to[axis] - from[axis];
    if (2 * std::abs(step[axis]) > extents[axis])
      step[axis] -= step[axis] > 0 ? extents[axis] : -extents[axis];
  }
  return step;
}

double Grid::elongation() const {
  const auto [shortest, longest] = std::minmax_element(extents.begin(), extents.begin() + axes);
  return static_cast<double>(*longest) / *shortest;
}

std::string Grid::text() const { return absl::StrJoin(extents.begin(), extents.begin() + axes, " x "); }

Axes axes_of(const Point& displacement) {
  Axes moved = 0;
  for (int axis = 0; axis < most_axes; ++axis) moved |= displacement[axis] != 0 ? only_axis(axis) : 0;
  return moved;
}

std::vector<Grid> grids_of(int size, int axes, int least_extent) {
  std::vector<int> divisors;
  for (int divisor = 1; divisor <= size / divisor; ++divisor) {
    if (size % divisor == 0) divisors.insert(divisors.end(), {divisor, size / divisor});
  }
  std::ranges::sort(divisors, std::greater{});
  divisors.erase(std::unique(divisors.begin(), divisors.end()), divisors.end());
  std::vector<Grid> grids{{.axes = axes}};
  for (int axis = 0; axis < axes; ++axis) {
    std::vector<Grid> longer;
    for (Grid grid : grids) {
      const int left = size / grid.size();
      for (const int extent : divisors) {
        if (left % extent != 0 || extent < least_extent || (axis + 1 == axes && extent != left)) continue;
        longer.push_back(grid);
        longer.back().extents[axis] = extent;
      }
    }
    grids = std::move(longer);
  }
  return grids;
}

}  // namespace foresim::grow
