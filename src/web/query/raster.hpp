// Adds up which share of each cell of a grid each activity covers. However narrow a piece is, it counts for
// exactly its width, so that a crowded picture has the same proportions as the run.
#pragma once

#include <vector>

#include "web/query/indexed_run.hpp"

namespace foresim::web {

// By activity.
using Levels = std::array<float, activity_count>;

class Raster {
 public:
  Raster(std::size_t columns, std::size_t rows) : columns_(columns), steps_((columns + 2) * rows) {}

  void frame(Interval window) {
    from_ = window.from;
    columns_per_time_ = window.length() > 0 ? static_cast<double>(columns_) / window.length() : 0;
  }

  void add(std::size_t row, Activity activity, Interval time) {
    const auto which = static_cast<std::size_t>(activity);
    const Edge rise = edge(row, time.from);
    rise.step[0][which] += 1 - rise.before;
    rise.step[1][which] += rise.before;
    const Edge fall = edge(row, time.to);
    fall.step[0][which] -= 1 - fall.before;
    fall.step[1][which] -= fall.before;
  }

  // From this time on, a rank has the shares `after` in place of `before`.
  void change(std::size_t row, double time, const Shares& before, const Shares& after) {
    Levels heights;
    for (std::size_t i = 0; i < activity_count; ++i) heights[i] = static_cast<float>(after[i] - before[i]);
    const Edge at = edge(row, time);
    const float first = (1 - at.before) * (1 / 255.0F);
    const float second = at.before * (1 / 255.0F);
    for (std::size_t i = 0; i < activity_count; ++i) at.step[0][i] += heights[i] * first;
    for (std::size_t i = 0; i < activity_count; ++i) at.step[1][i] += heights[i] * second;
  }

  // Calls `take(column, levels)` from left to right, with 1 for each whole rank, and clears the row.
  template <typename Take>
  void drain(std::size_t row, Take take) {
    Levels* steps = &steps_[row * (columns_ + 2)];
    Levels levels{};
    for (std::size_t column = 0; column < columns_; ++column) {
      for (std::size_t i = 0; i < activity_count; ++i) levels[i] += steps[column][i];
      take(column, levels);
    }
    std::fill_n(steps, columns_ + 2, Levels{});
  }

 private:
  struct Edge {
    Levels* step;
    float before;  // the share of its column that lies to its left
  };

  Edge edge(std::size_t row, double time) {
    const double x = std::clamp((time - from_) * columns_per_time_, 0.0, static_cast<double>(columns_));
    const auto column = static_cast<std::int32_t>(x);
    return {&steps_[row * (columns_ + 2) + column], static_cast<float>(x - column)};
  }

  std::size_t columns_;
  double from_ = 0;
  double columns_per_time_ = 0;
  // How each column differs from the one before, so that a long piece costs no more than a short one.
  std::vector<Levels> steps_;
};

inline Shares to_shares(const Levels& levels, float ranks) {
  const float scale = 255 / ranks;
  std::array<std::int32_t, activity_count> rounded;
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): no level is negative, and lrint is not vectorised
  for (std::size_t i = 0; i < activity_count; ++i) rounded[i] = static_cast<int>(levels[i] * scale + 0.5F);
  Shares shares;
  for (std::size_t i = 0; i < activity_count; ++i) shares[i] = static_cast<std::uint8_t>(rounded[i]);
  return shares;
}

}  // namespace foresim::web
