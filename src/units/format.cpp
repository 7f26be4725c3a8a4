#include "units/format.hpp"

#include <fmt/core.h>

namespace foresim {

std::string in_best_unit(double value, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; std::abs(value) >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  int decimals = 0;
  if (unit != units.begin() && std::abs(value) < 99.95) decimals = std::abs(value) < 9.995 ? 2 : 1;
  return fmt::format("{:.{}f} {}", value, decimals, *unit);
}

std::string to_text(Duration duration) {
  if (duration == Duration::zero()) return "0 s";
  return in_best_unit(static_cast<double>(duration.count()), {"ps", "ns", "us", "ms", "s"});
}

std::string to_text(Bytes bytes) {
  return in_best_unit(static_cast<double>(bytes.count()), {"B", "kB", "MB", "GB", "TB", "PB"});
}

std::string to_text(Bandwidth bandwidth) {
  if (bandwidth.unlimited()) return "unlimited";
  return in_best_unit(bandwidth.bytes_per_second() * 8, {"bit/s", "kbit/s", "Mbit/s", "Gbit/s", "Tbit/s"});
}

}  // namespace foresim
