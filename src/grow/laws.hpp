// The laws that sizes, work and counts commonly follow, as functions of a job's ranks and grid.
#pragma once

#include "grow/evidence.hpp"
#include "grow/request.hpp"
#include "grow/trend.hpp"

namespace foresim::grow {

// Of one recording, or of the grown job.
struct Setting {
  double ranks = 1;  // among which the problem is shared
  double group = 1;  // of the slab or communicator
  Grid grid;
};

// The layer of a neighbour's cells or atoms that a part keeps a copy of.
struct Ghosts {
  // Which axes' layers a face takes along. Codes that exchange one axis after another pass on the earlier
  // ones'.
  enum class Along : std::uint8_t { all, earlier, later };

  std::array<double, most_axes> lengths{1, 1, 1, 1};  // of the whole domain
  double width = 0;                                   // of both layers, in the same unit
  Along along = Along::all;

  double face(const Grid& grid, Axes axes) const;
};

// The settings are those of the trend's observations, and then the target's. Under strong scaling, work of
// `seconds` a stretch and sizes of that nature are expected to shrink.
void consider_laws_of_size(Trend& trend, std::span<const Setting> settings, const SizeKind& kind,
                           Scaling scaling, const Ghosts& ghosts);
void consider_laws_of_work(Trend& trend, std::span<const Setting> settings, double seconds, Scaling scaling,
                           const Ghosts& ghosts);
void consider_laws_of_count(Trend& trend, std::span<const Setting> settings);

}  // namespace foresim::grow
