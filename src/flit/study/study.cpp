#include "flit/study/study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "parallel/for_each.hpp"

namespace foresim::flit {
namespace {

using Jobs = std::vector<std::function<void()>>;

// Every experiment has its own routers and draws, so the order in which they run changes no figure.
void run_side_by_side(const Jobs& jobs) {
  constexpr std::uint64_t saturated_queues = 1 << 30U;
  parallel::for_each(jobs.size(), saturated_queues, [&](std::size_t job) { jobs[job](); });
}

}  // namespace

std::vector<Result> run_study(Plan plan, const OnStage& progress) {
  std::vector<Result> results;
  results.reserve(plan.subjects.size());
  for (NamedSubject& named : plan.subjects)
    results.push_back({std::move(named.name), std::move(named.subject)});
  std::mutex telling;
  const auto teller = [&](const Result& result) -> OnStage {
    return [&](const std::string& doing) {
      const std::scoped_lock lock(telling);
      progress(fmt::format("{}: {}", result.name, doing));
    };
  };

  Jobs jobs;
  for (Result& result : results) {
    if (!plan.search) break;
    jobs.emplace_back(
        [&] { result.saturation = find_saturation(*result.subject, plan.length, teller(result)); });
  }
  run_side_by_side(jobs);

  jobs.clear();
  for (Result& result : results) {
    const Subject& subject = *result.subject;
    for (const double load :
         plan.loads.empty() ? loads_around(subject, result.saturation.value()) : plan.loads)
      result.points.push_back({.offered = load});
    for (LoadPoint& point : result.points) {
      jobs.emplace_back([&] {
        teller(result)(fmt::format("load {:.3g}", point.offered));
        point = measure(subject, point.offered, plan.length);
      });
    }
    if (!plan.burst) continue;
    jobs.emplace_back([&] {
      teller(result)("the burst");
      result.burst = run_burst(subject, *plan.burst, result.saturation);
    });
  }
  run_side_by_side(jobs);

  for (Result& result : results) {
    if (!result.saturation) continue;
    double& peak = result.saturation->peak_throughput;
    for (const LoadPoint& point : result.points) peak = std::max(peak, point.accepted.mean);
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
