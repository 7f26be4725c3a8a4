// Quantities as people read them, to three significant digits: "80.0 ms", "1.50 MB", "100 Mbit/s".
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "units/quantities.hpp"

namespace foresim {

std::string to_text(Duration duration);
std::string to_text(Bytes bytes);
std::string to_text(Bandwidth bandwidth);

// `units` rise in steps of a thousand from the unit of `value`, which has no fractions.
std::string in_best_unit(double value, std::initializer_list<std::string_view> units);

}  // namespace foresim
