#include "flit/study/study.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace foresim::flit {

std::vector<Result> run_study(Plan plan, const Progress& progress) {
  std::vector<Result> results;
  for (NamedSubject& named : plan.subjects) {
    Result result{std::move(named.name), std::move(named.subject)};
    const Subject& subject = *result.subject;
    const auto tell = [&](const std::string& doing) { progress(fmt::format("{}: {}", result.name, doing)); };
    if (plan.search) result.saturation = find_saturation(subject, plan.length, tell);
    for (const double load : plan.loads.empty() ? loads_around(subject, *result.saturation) : plan.loads) {
      tell(fmt::format("load {:.3g}", load));
      const LoadPoint& point = result.points.emplace_back(measure(subject, load, plan.length));
      if (result.saturation)
        result.saturation->peak_throughput =
            std::max(result.saturation->peak_throughput, point.accepted.mean);
    }
    if (plan.burst) {
      tell("the burst");
      result.burst = run_burst(subject, *plan.burst, result.saturation);
    }
    results.push_back(std::move(result));
  }
  return results;
}

std::string switching_name(const Fabric& fabric) {
  if (fabric.switching == Switching::wormhole) return "wormhole";
  return fabric.switching == Switching::cut_through ? "cut-through" : "store-and-forward";
}

std::string routing_name(const Fabric& fabric) {
  if (fabric.keys.adaptive) return "adaptive";
  if (fabric.is_grid()) return "dimension-order";
  return fabric.classes == 1 ? "up-down" : "deterministic";
}

}  // namespace foresim::flit
