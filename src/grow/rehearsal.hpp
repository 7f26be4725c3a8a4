// Runs the beginning of a grown job without a clock, to find exchanges that would wait for one another for
// ever. That can happen where a program relies on an order of its ranks that their pattern does not show.
#pragma once

#include "grow/plan.hpp"

namespace foresim::grow {

// Lets such exchanges fall back on safer rules until the job runs.
void rehearse(Plan& plan);

}  // namespace foresim::grow
