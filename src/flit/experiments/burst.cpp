#include "flit/experiments/burst.hpp"

#include <algorithm>
#include <cmath>

#include "flit/experiments/loaded_network.hpp"

namespace foresim::flit {
namespace {

constexpr Cycle moments_per_burst = 20;
constexpr Cycle looks_per_moment = 10;
constexpr Cycle most_moments = 2000;

// Runs the network in moments, and looks at its backlog several times in each.
class BurstRun {
 public:
  BurstRun(const Subject& subject, Burst& burst, Cycle settling)
      : network_(subject.fabric, subject.traffic, subject.platform.seed),
        nodes_(subject.fabric.nodes),
        burst_(burst),
        start_(3 * settling) {
    network_.offer(burst.normal_load);
    network_.run(2 * settling);
  }

  // Calls `look` with the backlog and the cycles since the burst's start.
  template <typename Look>
  void run_moment(Cycle cycles, Look look) {
    Tally tally;
    for (Cycle i = 0; i < looks_per_moment; ++i) {
      tally += network_.run(cycles * (i + 1) / looks_per_moment - cycles * i / looks_per_moment);
      burst_.peak_backlog = std::max(burst_.peak_backlog, backlog());
      look(backlog(), network_.elapsed() - start_);
    }
    if (cycles == 0) return;
    const double time = static_cast<double>(network_.elapsed()) - static_cast<double>(start_);
    burst_.course.push_back({time, tally.offered(), tally.accepted(), tally.latency(), backlog()});
    burst_.peak_latency = std::fmax(burst_.peak_latency, tally.latency());
  }

  template <typename Look>
  void run_phase(double load, Cycle cycles, Look look) {
    network_.offer(load);
    for (Cycle i = 0; i < moments_per_burst; ++i)
      run_moment(cycles * (i + 1) / moments_per_burst - cycles * i / moments_per_burst, look);
  }

  void offer(double load) { network_.offer(load); }

 private:
  double backlog() const { return static_cast<double>(network_.backlog()) / nodes_; }

  LoadedNetwork network_;
  NodeId nodes_;
  Burst& burst_;
  Cycle start_;
};

Burst planned(const Subject& subject, const BurstPlan& plan, const std::optional<Saturation>& saturation,
              Cycle settling) {
  Burst burst{.cycles = plan.cycles.value_or(settling)};
  burst.normal_load = plan.normal_load ? *plan.normal_load : rounded_load(saturation.value().load / 2);
  burst.load = plan.load
                   ? *plan.load
                   : std::min<double>(rounded_load(2 * saturation.value().load), subject.fabric.packet_flits);
  if (saturation && burst.normal_load < saturation->load) {
    const double excess = std::max(burst.load - saturation->load, 0.0) * static_cast<double>(burst.cycles);
    burst.estimated_recovery = excess / (saturation->load - burst.normal_load);
  }
  return burst;
}

}  // namespace

Burst run_burst(const Subject& subject, const BurstPlan& plan, const std::optional<Saturation>& saturation) {
  const Cycle settling = static_cast<Cycle>(std::ceil(20 * subject.theory.unloaded_latency / 1000)) * 1000;
  Burst burst = planned(subject, plan, saturation, settling);
  BurstRun run(subject, burst, settling);

  double squares = 0;
  constexpr double looks = moments_per_burst * looks_per_moment;
  run.run_phase(burst.normal_load, settling, [&](double backlog, Cycle) {
    burst.normal_backlog += backlog / looks;
    squares += backlog * backlog / looks;
  });
  const double deviation = std::sqrt(std::max(squares - std::pow(burst.normal_backlog, 2), 0.0));
  const double recovered_at = burst.normal_backlog + 2 * deviation;

  run.run_phase(burst.load, burst.cycles, [](double, Cycle) {});

  run.offer(burst.normal_load);
  const auto look = [&](double backlog, Cycle since_start) {
    burst.waited = since_start - burst.cycles;
    if (!burst.recovery && backlog <= recovered_at) burst.recovery = burst.waited;
  };
  const Cycle moment = std::max(burst.cycles, settling) / moments_per_burst;
  for (Cycle i = 0; i < most_moments && !burst.recovery; ++i) run.run_moment(moment, look);
  // So that a chart shows the calm after it.
  for (Cycle i = 0; i < moments_per_burst && burst.recovery; ++i) run.run_moment(moment, look);
  return burst;
}

}  // namespace foresim::flit
