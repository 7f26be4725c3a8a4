// An axis's values as numbers in base units, for charts and for scripts.
#pragma once

#include <string>
#include <vector>

#include "findings/findings.hpp"
#include "sweep/grid.hpp"

namespace foresim::sweep {

struct Readings {
  findings::Unit unit = findings::Unit::number;
  std::string suffix;           // "_s" for a column of them; empty if the texts are plain numbers, or none
  std::vector<double> numbers;  // by value: infinite for "unlimited", and NaN for a word
};

// In the unit that suits the most values.
Readings read_values(const Axis& axis);

std::size_t count_finite(const std::vector<double>& values);

}  // namespace foresim::sweep
