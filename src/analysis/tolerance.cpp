#include "analysis/tolerance.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace foresim::analysis {
namespace {

constexpr double precision = 1.02;
// A trial that runs this much longer than the baseline is given up; it has told us enough.
constexpr double most_slowdown = 3;

// The greatest cost, a latency or a time for each byte, whose loss is under the tolerated one. `loss_at`
// gives nothing for a loss that is far greater. The loss is nearly a straight line in the cost, so a few
// guesses by interpolation do, with a halving in between for when it is not.
std::optional<double> most_tolerated(double present, double first_guess, double most,
                                     const std::function<std::optional<double>(double)>& loss_at) {
  constexpr int most_guesses = 40;
  constexpr double widest_step = 64;
  double low = present;
  double low_loss = 0;
  std::optional<double> high;
  std::optional<double> high_loss;
  double guess = std::min(first_guess, most);
  for (int guesses = 1; guesses <= most_guesses; ++guesses) {
    const std::optional<double> loss = loss_at(guess);
    const bool tolerated = loss && *loss < tolerated_loss;
    if (tolerated && guess >= most) return std::nullopt;
    if (tolerated) {
      low = guess;
      low_loss = *loss;
    } else {
      high = guess;
      high_loss = loss;
    }
    if (!high) {
      const double reach = low_loss > 0 ? present + (low - present) * tolerated_loss / low_loss : most;
      guess = std::min(std::clamp(reach * precision, low * precision, low * widest_step), most);
      continue;
    }
    if (*high <= low * precision * (1 + 1e-9)) break;
    if (high_loss && guesses % 4 != 0) {
      // A little past the estimate, to close in from the other side.
      const double margin = std::sqrt(precision);
      guess = (low + (*high - low) * (tolerated_loss - low_loss) / (*high_loss - low_loss)) *
              (tolerated ? margin : 1 / margin);
      guess = std::clamp(guess, low * margin, *high / margin);
    } else {
      guess = std::sqrt(std::max(low, *high / (widest_step * widest_step)) * *high);
    }
  }
  return low;
}

std::optional<double> loss_on(const Trials& trials, trace::Source& source, const platform::Platform& platform,
                              Duration baseline) {
  const std::optional<Duration> runtime = trials.runtime(source, platform, scaled(baseline, most_slowdown));
  if (!runtime) return std::nullopt;
  return to_seconds(*runtime) / to_seconds(baseline) - 1;
}

}  // namespace

platform::Platform with_latency(platform::Platform platform, Duration latency) {
  platform::Network& network = platform.network;
  const Duration before = std::exchange(network.latency, latency);
  const auto follow = [&](std::optional<Duration>& other) {
    if (!other) return;
    other = before == Duration::zero() ? *other + latency
                                       : scaled(*other, to_seconds(latency) / to_seconds(before));
  };
  follow(network.switch_latency);
  follow(network.global_latency);
  for (platform::LinkChange& link : network.links) follow(link.latency);
  return platform;
}

platform::Platform with_bandwidth(platform::Platform platform, Bandwidth bandwidth) {
  platform::Network& network = platform.network;
  const Bandwidth before = std::exchange(network.bandwidth, bandwidth);
  const auto follow = [&](std::optional<Bandwidth>& other) {
    if (!other) return;
    other = before.unlimited() ? std::min(*other, bandwidth)
                               : *other * (bandwidth.bytes_per_second() / before.bytes_per_second());
  };
  follow(network.switch_bandwidth);
  follow(network.global_bandwidth);
  for (platform::LinkChange& link : network.links) follow(link.bandwidth);
  return platform;
}

std::optional<Duration> most_latency(const Trials& trials, trace::Source& source,
                                     const platform::Platform& platform, Duration baseline) {
  const double present = to_seconds(platform.network.latency);
  const std::optional<double> most = most_tolerated(
      present, present > 0 ? 2 * present : 1e-5, std::max(to_seconds(most_latency_tried), 2 * present),
      [&](double latency) {
        return loss_on(trials, source, with_latency(platform, from_seconds(latency)), baseline);
      });
  return most ? std::optional(from_seconds(*most)) : std::nullopt;
}

std::optional<Bandwidth> least_bandwidth(const Trials& trials, trace::Source& source,
                                         const platform::Platform& platform, Duration baseline) {
  const auto bandwidth_of = [](double cost) { return Bandwidth::from_bytes_per_second(1 / cost); };
  const double present = 1 / platform.network.bandwidth.bytes_per_second();
  const std::optional<double> most =
      most_tolerated(present, present > 0 ? 2 * present : 1e-9,
                     std::max(1 / least_bandwidth_tried.bytes_per_second(), 2 * present), [&](double cost) {
                       return loss_on(trials, source, with_bandwidth(platform, bandwidth_of(cost)), baseline);
                     });
  return most ? std::optional(bandwidth_of(*most)) : std::nullopt;
}

}  // namespace foresim::analysis
