// The probe's experiments, simulated: what a platform file says that the probe should have measured.
#pragma once

#include <string>
#include <vector>

#include "calibrate/measurements.hpp"

namespace foresim::calibrate {

// In seconds. `name` and `argument` are those of a round trip, an exchange, a ring, many-to-one traffic, far
// pairs or a barrier.
double rehearse(const std::string& platform_text, const Measurements& measured, const std::string& name,
                double argument, std::vector<std::string> overrides = {});

}  // namespace foresim::calibrate
