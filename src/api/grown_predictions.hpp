// Predicts a curve at other counts of ranks: grows its traces, and simulates them on its platform.
#pragma once

#include "api/scaling_runs.hpp"
#include "scaling/study.hpp"

namespace foresim::api {

// Empty if no run has a platform. All that it is given must outlive it, and what growing has to say is added
// to `said`.
scaling::Grower grower_for(const ScalingRuns& runs, const scaling::Questions& questions,
                           const PartsAsked& asked, Diagnostics& said, Observer& observer);

}  // namespace foresim::api
