// A normal load, then one above saturation for a while, then the normal one until the network has recovered.
#pragma once

#include <optional>
#include <vector>

#include "flit/experiments/curve.hpp"

namespace foresim::flit {

// By default: half of the saturation point, twice that point, and 20 unloaded latencies in whole thousands.
struct BurstPlan {
  std::optional<double> normal_load;
  std::optional<double> load;
  std::optional<Cycle> cycles;
};

struct Burst {
  struct Moment {
    double cycle = 0;  // at the end of a stretch, from the burst's start
    double offered = 0;
    double accepted = 0;
    double latency = 0;  // NaN if no packet arrived
    double backlog = 0;  // flits a node that are queued or on their way
  };

  double normal_load = 0;
  double load = 0;
  Cycle cycles = 0;
  double normal_backlog = 0;
  double peak_backlog = 0;
  double peak_latency = 0;
  // From the burst's end until the backlog is within two deviations of its mean before the burst. Nothing if
  // that had not happened when the run ended.
  std::optional<Cycle> recovery;
  Cycle waited = 0;
  // If the network worked at its saturation point throughout.
  std::optional<double> estimated_recovery;
  std::vector<Moment> course;
};

// `saturation` is needed unless the plan gives both loads.
Burst run_burst(const Subject& subject, const BurstPlan& plan, const std::optional<Saturation>& saturation);

}  // namespace foresim::flit
