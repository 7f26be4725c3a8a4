// What is to be said of a grown run: its patterns, what was approximated, and how far the recordings cover
// it.
#pragma once

#include "grow/model.hpp"
#include "grow/plan.hpp"

namespace foresim::grow {

// Also puts the diagnostics and the approximated calls into the plan's definitions.
Growth account_of(Plan& plan);

// That a simulation goes through, roughly.
double operations_of(const Plan& plan);

}  // namespace foresim::grow
