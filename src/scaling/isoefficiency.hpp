// How large a problem must be for more ranks to keep an efficiency, given the time t(n,p).
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "scaling/law.hpp"

namespace foresim::scaling {

struct Isoefficiency {
  struct Point {
    double ranks = 1;
    std::optional<double> size;  // none if no size up to `largest_size` is enough
  };

  double efficiency = 0;
  double baseline_ranks = 1;
  double largest_size = 0;
  std::vector<Point> points;
  std::optional<double> exponent;  // at the last two points, the size grows as this power of the ranks
};

// `counts` rise, and the first is the baseline. Sizes are sought from a thousandth of the least of `sizes`,
// or from 1, to a thousand times the greatest.
Isoefficiency find_isoefficiency(const std::function<double(Setting)>& time_at,
                                 std::span<const double> counts, std::span<const double> sizes,
                                 double efficiency);

}  // namespace foresim::scaling
