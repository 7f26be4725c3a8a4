#include "scaling/speedup.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace foresim::scaling {
namespace {

// Fits y = c * (f + (1 - f) * x) by least squares of the relative errors, with f from 0 to 1.
SerialFraction fit_mixture(std::span<const Timing> timings, const std::function<double(Timing)>& x_of,
                           const std::function<double(Timing)>& y_of) {
  double uu = 0;
  double uv = 0;
  double vv = 0;
  double u_sum = 0;
  double v_sum = 0;
  for (const Timing timing : timings) {
    const double u = 1 / y_of(timing);
    const double v = x_of(timing) * u;
    uu += u * u;
    uv += u * v;
    vv += v * v;
    u_sum += u;
    v_sum += v;
  }
  // Cramer's rule, but for the determinant, which cancels.
  const double serial = std::max(u_sum * vv - v_sum * uv, 0.0);
  const double parallel = std::max(v_sum * uu - u_sum * uv, 0.0);
  const double f = serial + parallel > 0 ? serial / (serial + parallel) : 1;
  const double along = f * u_sum + (1 - f) * v_sum;
  const double length = f * f * uu + 2 * f * (1 - f) * uv + (1 - f) * (1 - f) * vv;
  return {f, std::sqrt(std::max(1 - along * along / length / static_cast<double>(timings.size()), 0.0))};
}

}  // namespace

Speedup speedup_over(Timing baseline, Timing run, Scaling scaling) {
  const double more = run.ranks / baseline.ranks;
  const double speedup = baseline.seconds / run.seconds * (scaling == Scaling::weak ? more : 1);
  Speedup result{.speedup = speedup, .efficiency = speedup / more, .cost = run.ranks * run.seconds};
  const double divisor = speedup * (1 - 1 / run.ranks) - (1 - 1 / baseline.ranks);
  if (more > 1 && divisor > 0) result.serial_fraction = (1 / baseline.ranks - speedup / run.ranks) / divisor;
  return result;
}

SerialFraction fit_amdahl(std::span<const Timing> timings, Scaling scaling) {
  return fit_mixture(
      timings, [](Timing run) { return 1 / run.ranks; },
      [&](Timing run) { return 1 / speedup_over(timings.front(), run, scaling).speedup; });
}

SerialFraction fit_gustafson(std::span<const Timing> timings, Scaling scaling) {
  return fit_mixture(
      timings, [](Timing run) { return run.ranks; },
      [&](Timing run) { return speedup_over(timings.front(), run, scaling).speedup; });
}

double amdahl_speedup(double serial_fraction, double baseline_ranks, double ranks) {
  return std::lerp(1 / baseline_ranks, 1, serial_fraction) / std::lerp(1 / ranks, 1, serial_fraction);
}

double gustafson_speedup(double serial_fraction, double baseline_ranks, double ranks) {
  return std::lerp(ranks, 1, serial_fraction) / std::lerp(baseline_ranks, 1, serial_fraction);
}

std::optional<double> last_paying_count(std::span<const Timing> timings, Scaling scaling) {
  Timing last = timings.front();
  Timing best = last;
  for (const Timing timing : timings.subspan(1)) {
    // Counts that a user lists need not double.
    const double gain_needed = std::pow(0.9, std::log2(timing.ranks / last.ranks));
    const bool pays = scaling == Scaling::weak
                          ? timing.seconds <= 2 * timings.front().seconds
                          : timing.seconds <= gain_needed * std::min(last.seconds, best.seconds);
    if (pays) best = timing;
    last = timing;
  }
  return best.ranks == last.ranks ? std::nullopt : std::optional(best.ranks);
}

}  // namespace foresim::scaling
