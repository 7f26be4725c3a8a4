// A network's steady state at one load: a warm-up, then a measurement in batches.
#pragma once

#include <optional>
#include <vector>

#include "flit/experiments/subject.hpp"

namespace foresim::flit {

inline constexpr Cycle most_cycles = 10'000'000;

// What is not given is chosen from the unloaded latency and the load.
struct RunLength {
  std::optional<Cycle> warm_up;
  std::optional<Cycle> measured;
};

struct Estimate {
  double mean = 0;
  double margin = 0;  // half of the 95% confidence interval
};

struct Occupancy {
  double mean = 0;                // the share of all routers' buffer space that holds flits
  double fullest = 0;             // the same, of the fullest router input
  std::vector<double> by_router;  // by vertex; NaN for a node that is no router
};

// Latencies are NaN if no packet arrived.
struct LoadPoint {
  double offered = 0;
  Estimate accepted;
  Estimate latency;
  double median_latency = 0;
  double latency_95 = 0;
  double latency_99 = 0;
  double longest_latency = 0;
  Occupancy occupancy;
  // The network falls behind, so its latency is no steady state but grows with the run's length.
  bool saturated = false;
  std::uint64_t packets = 0;
  Cycle warm_up = 0;
  Cycle measured = 0;
};

LoadPoint measure(const Subject& subject, double load, const RunLength& length = {});

}  // namespace foresim::flit
