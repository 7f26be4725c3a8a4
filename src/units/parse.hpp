// Quantities as people type them: "10 µs", "64KiB", "1 Gbps", "125 MB/s", "2.5 Gflop/s".
// Text without a unit, or that could be bits or bytes, throws InputError with the mend; the caller adds
// the place. Only zero needs no unit.
#pragma once

#include <string_view>

#include "units/quantities.hpp"

namespace foresim {

Duration parse_duration(std::string_view text);
Bytes parse_bytes(std::string_view text);          // "unlimited" is Bytes::max()
Bandwidth parse_bandwidth(std::string_view text);  // above zero, or "unlimited"
double parse_flop_rate(std::string_view text);     // operations a second, above zero

}  // namespace foresim
