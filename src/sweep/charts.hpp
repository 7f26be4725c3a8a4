// The charts that suit a grid: lines along an axis of numbers, a heat map over two axes, and bars of where
// the time goes for a few points.
#pragma once

#include <vector>

#include "findings/findings.hpp"
#include "sweep/results.hpp"

namespace foresim::sweep {

// A section for each kind that there is.
std::vector<findings::Section> chart(const Results& results);

}  // namespace foresim::sweep
