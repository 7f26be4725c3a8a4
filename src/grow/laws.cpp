#include "grow/laws.hpp"

#include <cmath>

namespace foresim::grow {
namespace {

// Priors.
constexpr double expected = 4;
constexpr double common = 1;
constexpr double rare = 0.2;

template <typename Function>
Trend::Law law_of(std::span<const Setting> settings, Function function) {
  Trend::Law law;
  for (const Setting& setting : settings) law.push_back(function(setting));
  return law;
}

Trend::Law power(std::span<const Setting> settings, double of_ranks, double of_group = 0) {
  return law_of(settings, [&](const Setting& at) {
    return std::pow(at.ranks, of_ranks) * std::pow(at.group, of_group);
  });
}

// For what follows no law that has a name.
void consider_any_power(Trend& trend, std::span<const Setting> settings, double prior, int least = -2,
                        int most = 1) {
  constexpr int steps_a_unit = 100;
  for (int step = least * steps_a_unit; step <= most * steps_a_unit; ++step)
    trend.consider(power(settings, 1.0 * step / steps_a_unit), prior / (2 * steps_a_unit));
}

}  // namespace

double Ghosts::face(const Grid& grid, Axes axes) const {
  double size = 1;
  for (int axis = 0; axis < grid.axes; ++axis) {
    const bool is_earlier = axes > only_axis(axis);
    const bool has_layer = along == Along::all || (along == Along::earlier) == is_earlier;
    if (!has_axis(axes, axis)) size *= lengths[axis] / grid.extents[axis] + (has_layer ? width : 0);
  }
  return size;
}

void consider_laws_of_size(Trend& trend, std::span<const Setting> settings, const SizeKind& kind,
                           Scaling scaling, const Ghosts& ghosts) {
  using enum SizeKind::Nature;
  const bool is_strong = scaling == Scaling::strong;
  const auto prior = [](bool is_expected) { return is_expected ? expected : common; };
  const bool is_face = is_strong && kind.nature == face;
  if (kind.axes != 0) {
    if (ghosts.width > 0)
      trend.consider(law_of(settings, [&](const Setting& at) { return ghosts.face(at.grid, kind.axes); }),
                     prior(is_face));
    trend.consider(law_of(settings, [&](const Setting& at) { return Ghosts{}.face(at.grid, kind.axes); }),
                   prior(is_face));
  }
  trend.consider(power(settings, 0), kind.nature == fixed || (!is_strong && kind.nature != share_of_a_share)
                                         ? expected
                                         : 2 * common);
  trend.consider(power(settings, -1), prior(is_strong && kind.nature == share));
  trend.consider(power(settings, -1, -1), prior(is_strong && kind.nature == share_of_a_share));
  trend.consider(power(settings, 0, -1), prior(!is_strong && kind.nature == share_of_a_share));
  trend.consider(power(settings, -2.0 / 3), is_strong && kind.nature == surface ? expected : rare);
  for (const double exponent : {-2.0, -0.5, -1.0 / 3, 1.0}) trend.consider(power(settings, exponent), rare);
  trend.consider(power(settings, 0, 1), rare);
  trend.consider(power(settings, -1, 1), rare);
  trend.consider_sums(power(settings, 0), power(settings, -1), common);
  consider_any_power(trend, settings, rare);
}

void consider_laws_of_work(Trend& trend, std::span<const Setting> settings, double seconds, Scaling scaling,
                           const Ghosts& ghosts) {
  // Less is mostly the way from one call to the next.
  constexpr double least_real_work = 2e-6;
  const bool is_shared = scaling == Scaling::strong && seconds > least_real_work;
  const Trend::Law fixed = power(settings, 0);
  const Trend::Law shared = power(settings, -1);
  trend.consider(shared, is_shared ? 2 * common : rare);
  // Every stretch has some way to go that no rank can share, from a tenth of a microsecond to some tens.
  constexpr int overheads = 24;
  for (int step = 0; is_shared && step < overheads; ++step) {
    const double overhead = 1e-7 * std::pow(1.3, step) / seconds;
    if (overhead < 1) trend.consider(Trend::sum_of(shared, fixed, overhead), expected / overheads);
  }
  trend.consider(fixed, is_shared ? common : expected);
  trend.consider_sums(shared, fixed, common);
  if (const Grid& grid = settings.front().grid; grid.axes > 1) {
    const Trend::Law surface = law_of(settings, [&](const Setting& at) {
      double sum = 0;
      for (int axis = 0; axis < grid.axes; ++axis) sum += ghosts.face(at.grid, only_axis(axis));
      return sum;
    });
    trend.consider(surface, common);
    // Where ghosts are thick, the work on them is seldom nothing.
    trend.consider_sums(shared, surface, ghosts.width > 0 && is_shared ? expected : common);
  }
  for (const double exponent : {-2.0, 1.0}) trend.consider(power(settings, exponent), rare);
  trend.consider_sums(fixed, power(settings, 1), rare);
  // Work that falls faster than its share has come to fit a cache, and that does not go on.
  consider_any_power(trend, settings, common, -1, 0);
}

void consider_laws_of_count(Trend& trend, std::span<const Setting> settings) {
  const Trend::Law fixed = power(settings, 0);
  const Trend::Law rounds =
      law_of(settings, [](const Setting& at) { return std::ceil(std::log2(at.ranks)); });
  trend.consider(fixed, expected);
  trend.consider(rounds, common);
  for (const double exponent : {1.0, -1.0, 0.5}) trend.consider(power(settings, exponent), common);
  for (const double more : {-1.0, 0.0}) {
    trend.consider(law_of(settings, [&](const Setting& at) { return at.ranks + more; }), common);
    trend.consider(law_of(settings, [&](const Setting& at) { return std::floor(at.ranks / 2) + more; }),
                   rare);
    for (int axis = 0; axis < settings.front().grid.axes; ++axis)
      trend.consider(law_of(settings, [&](const Setting& at) { return at.grid.extents[axis] + more; }),
                     2 * common);
  }
  trend.consider_sums(fixed, power(settings, 1), rare);
  trend.consider_sums(fixed, rounds, common);
  consider_any_power(trend, settings, common);
}

}  // namespace foresim::grow
