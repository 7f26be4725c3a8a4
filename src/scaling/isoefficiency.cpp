#include "scaling/isoefficiency.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace foresim::scaling {
namespace {

constexpr double reach_of_sizes = 1000;

// Comes down from the largest, since a tiny problem may seem efficient only because the law fails there.
std::optional<double> least_size_that(const std::function<bool(double)>& is_enough, double least,
                                      double most) {
  if (!is_enough(most)) return std::nullopt;
  double enough = most;
  while (enough > least && is_enough(std::max(enough / 2, least))) enough = std::max(enough / 2, least);
  double too_small = std::max(enough / 2, least);
  for (int step = 0; step < 40; ++step) {
    const double middle = std::midpoint(too_small, enough);
    (is_enough(middle) ? enough : too_small) = middle;
  }
  return enough;
}

}  // namespace

Isoefficiency find_isoefficiency(const std::function<double(Setting)>& time_at,
                                 std::span<const double> counts, std::span<const double> sizes,
                                 double efficiency) {
  const auto [smallest, largest] = std::ranges::minmax(sizes);
  const double least = std::max(smallest / reach_of_sizes, std::min(smallest, 1.0));
  const double baseline = counts.front();
  Isoefficiency result{
      .efficiency = efficiency, .baseline_ranks = baseline, .largest_size = largest * reach_of_sizes};
  for (const double ranks : counts.subspan(1)) {
    const auto is_enough = [&](double size) {
      return baseline * time_at({baseline, size}) >= efficiency * ranks * time_at({ranks, size});
    };
    result.points.push_back({ranks, least_size_that(is_enough, least, result.largest_size)});
  }
  if (result.points.size() < 2) return result;
  const auto [ranks, size] = result.points.back();
  const auto [fewer, smaller] = result.points.end()[-2];
  if (size && smaller && *smaller > least)
    result.exponent = std::log(*size / *smaller) / std::log(ranks / fewer);
  return result;
}

}  // namespace foresim::scaling
