// Real runs vary, and so do simulated ones on a platform with `spread`, `noise` or random placement.
#pragma once

#include <vector>

#include "sim/simulation.hpp"

namespace foresim::analysis {

// The runtimes for the `count` seeds that follow the platform's own.
std::vector<Duration> runtimes_for_other_seeds(trace::Source& source, const platform::Platform& platform,
                                               const sim::Options& options, std::int64_t count);

}  // namespace foresim::analysis
