// The textbook's measures of a parallel run. Each compares it with a baseline, the run on the fewest ranks,
// and is the textbook's own formula when that is one rank.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "grow/request.hpp"

namespace foresim::scaling {

using grow::Scaling;

struct Timing {
  double ranks = 1;
  double seconds = 0;
};

struct Speedup {
  double speedup = 1;  // under weak scaling, the scaled one: of the work done in a second
  double efficiency = 1;
  double cost = 0;  // ranks times seconds
  // Karp and Flatt's: the serial fraction with which Amdahl's law gives this speed-up, if one does.
  std::optional<double> serial_fraction;
};

Speedup speedup_over(Timing baseline, Timing run, Scaling scaling);

struct SerialFraction {
  double fraction = 0;  // 0 to 1
  double error = 0;     // of the law's speed-ups: the root of the mean square, as a fraction
};

// Both take three timings or more, the baseline first.
SerialFraction fit_amdahl(std::span<const Timing> timings, Scaling scaling);
SerialFraction fit_gustafson(std::span<const Timing> timings, Scaling scaling);
double amdahl_speedup(double serial_fraction, double baseline_ranks, double ranks);
double gustafson_speedup(double serial_fraction, double baseline_ranks, double ranks);

// Of timings at rising counts, the count beyond which more ranks stop paying: no later doubling cuts the
// best time so far by a tenth or, under weak scaling, keeps half the efficiency. Nothing if the last still
// does.
std::optional<double> last_paying_count(std::span<const Timing> timings, Scaling scaling);

}  // namespace foresim::scaling
