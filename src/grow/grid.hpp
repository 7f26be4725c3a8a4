// Ranks on a Cartesian grid. Along the positions, the last axis varies fastest.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace foresim::grow {

inline constexpr int most_axes = 4;

using Point = std::array<int, most_axes>;  // coordinates, or a displacement
using Axes = std::uint32_t;                // a bit for each

constexpr bool has_axis(Axes axes, int axis) { return (axes >> static_cast<unsigned>(axis) & 1U) != 0; }
constexpr Axes only_axis(int axis) { return 1U << static_cast<unsigned>(axis); }

struct Grid {
  int axes = 1;
  Point extents{1, 1, 1, 1};

  Axes all_axes() const { return only_axis(axes) - 1; }
  // Of a slab that spans those axes, and a place within such a slab.
  int size(Axes spanned) const;
  int position(const Point& point, Axes spanned) const;
  Point moved_to(Point point, Axes spanned, int position) const;

  int size() const { return size(all_axes()); }
  int position(const Point& point) const { return position(point, all_axes()); }
  Point point(int position) const { return moved_to({}, all_axes(), position); }

  // The shortest, going round the ends. Along an axis of two it does not go round.
  Point displacement(const Point& from, const Point& to) const;
  // The longest extent over the shortest.
  double elongation() const;
  std::string text() const;  // "4 x 4 x 2"

  bool operator==(const Grid&) const = default;
};

Axes axes_of(const Point& displacement);

// All with so many places and axes.
std::vector<Grid> grids_of(int size, int axes, int least_extent);

}  // namespace foresim::grow
