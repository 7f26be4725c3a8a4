#include "sweep/readings.hpp"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "errors/input_error.hpp"
#include "units/parse.hpp"

namespace foresim::sweep {
namespace {

struct Reading {
  findings::Unit unit;
  const char* suffix;
  double (*read)(const std::string&);  // throws InputError
};

double read_plain(const std::string& text) {
  double number = 0;
  if (!absl::SimpleAtod(text, &number)) throw InputError("no number");
  return number;
}

double read_share(const std::string& text) {
  return text.ends_with('%') ? read_plain(text.substr(0, text.size() - 1)) / 100 : read_plain(text);
}

double read_size(const std::string& text) {
  const Bytes size = parse_bytes(text);
  return size == Bytes::max() ? INFINITY : static_cast<double>(size.count());
}

double read_rate(const std::string& text) { return parse_bandwidth(text).bytes_per_second(); }

const std::array<Reading, 6> ways_to_read{{
    {findings::Unit::number, "", read_plain},
    {findings::Unit::fraction, "_fraction", read_share},
    {findings::Unit::seconds, "_s", [](const std::string& text) { return to_seconds(parse_duration(text)); }},
    {findings::Unit::bytes, "_bytes", read_size},
    {findings::Unit::bytes_per_second, "_bytes_per_s", read_rate},
    {findings::Unit::number, "_flop_per_s", [](const std::string& text) { return parse_flop_rate(text); }},
}};

}  // namespace

std::size_t count_finite(const std::vector<double>& values) {
  return std::ranges::count_if(values, [](double value) { return std::isfinite(value); });
}

Readings read_values(const Axis& axis) {
  Readings best{.numbers = std::vector<double>(axis.values.size(), NAN)};
  for (const Reading& way : ways_to_read) {
    Readings readings{way.unit, way.suffix};
    for (const std::string& value : axis.values) {
      try {
        readings.numbers.push_back(way.read(value));
      } catch (const InputError&) {
        readings.numbers.push_back(NAN);
      }
    }
    if (count_finite(readings.numbers) > count_finite(best.numbers)) best = readings;
  }
  return best;
}

}  // namespace foresim::sweep
