#include "sweep/grid.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <array>
#include <set>

#include "errors/input_error.hpp"

namespace foresim::sweep {
namespace {

std::string stripped(const std::string& text) { return std::string(absl::StripAsciiWhitespace(text)); }

std::vector<std::string> split_values(std::string_view list, const std::string& text) {
  std::vector<std::string> values(1);
  int depth = 0;
  char quote = '\0';
  for (const char letter : list) {
    if (quote != '\0') {
      if (letter == quote) quote = '\0';
    } else if (letter == '"' || (letter == '\'' && (depth > 0 || values.back().empty()))) {
      quote = letter;
    } else if (letter == '[' || letter == '{') {
      ++depth;
    } else if (letter == ']' || letter == '}') {
      --depth;
    } else if (letter == ';' && depth == 0) {
      throw InputError("--vary {}: put commas between the values, and give each key a --vary of its own",
                       text);
    } else if (letter == ',' && depth == 0) {
      values.emplace_back();
      continue;
    }
    values.back() += letter;
  }
  if (depth != 0 || quote != '\0') throw InputError("--vary {}: a bracket or a quote has no partner", text);
  return values;
}

std::vector<std::string> expand_range(const std::string& value, const std::string& text) {
  const std::size_t dots = value.find("..");
  // A path may have two dots as well.
  if (dots == std::string::npos || !absl::ascii_isdigit(value[0]) || value.find("../") != std::string::npos)
    return {value};
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  if (!absl::SimpleAtoi(value.substr(0, dots), &first) || !absl::SimpleAtoi(value.substr(dots + 2), &last) ||
      last < first) {
    throw InputError("--vary {}: a range is of rising whole numbers, as in 1..8; list any other values",
                     text);
  }
  std::vector<std::string> values;
  for (std::uint64_t number = first; number <= last && values.size() <= most_points; ++number)
    values.push_back(std::to_string(number));
  return values;
}

void refuse_overlaps(const std::vector<Axis>& varied) {
  for (const Axis& inner : varied) {
    for (const Axis& outer : varied) {
      if (&inner != &outer && (inner.key + ".").starts_with(outer.key + "."))
        throw InputError("{} is varied twice; give all its values to one --vary", inner.key);
    }
  }
}

}  // namespace

Axis parse_axis(const std::string& text) {
  const std::size_t equals = text.find('=');
  Axis axis{stripped(text.substr(0, equals))};
  if (axis.key == "placement") axis.key = "placement.policy";
  std::set<std::string> seen;
  for (const std::string& item :
       split_values(equals == std::string::npos ? "" : text.substr(equals + 1), text)) {
    for (const std::string& value : expand_range(stripped(item), text)) {
      if (!value.empty() && seen.insert(value).second) axis.values.push_back(value);
    }
    if (axis.values.size() > most_points)
      throw InputError("--vary {}: a sweep may have {} points at most; give fewer values", text, most_points);
  }
  if (axis.key.empty() || axis.values.empty())
    throw InputError("--vary {}: write KEY=V1,V2,..., such as network.bandwidth=1Gbit/s,10Gbit/s", text);
  return axis;
}

Grid::Grid(std::vector<std::string> traces, std::vector<std::string> platforms,
           const std::vector<Axis>& varied)
    : axes_{{"trace", std::move(traces)}, {"platform", std::move(platforms)}} {
  refuse_overlaps(varied);
  axes_.insert(axes_.end(), varied.begin(), varied.end());
  double points = 1;
  for (const Axis& axis : axes_) points *= static_cast<double>(axis.values.size());
  if (points > most_points) {
    throw InputError("this grid has {:.15g} points, and a sweep may have {} at most; give fewer values",
                     points, most_points);
  }
  size_ = static_cast<std::size_t>(points);
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    strides_.push_back((axis == 0 ? size_ : strides_.back()) / axes_[axis].values.size());
    if (axes_[axis].values.size() > 1) varying_.push_back(axis);
  }
}

std::string Grid::describe(std::size_t point, std::span<const std::size_t> along) const {
  std::string text;
  for (const std::size_t axis : along) {
    if (!text.empty()) text += ", ";
    text += axis < first_key_axis ? value(point, axis) : axes_[axis].key + "=" + value(point, axis);
  }
  return text;
}

std::string Grid::describe(std::size_t point) const {
  return varying_.empty() ? describe(point, std::array{trace_axis, platform_axis})
                          : describe(point, varying_);
}

}  // namespace foresim::sweep
