// The points of a sweep: every combination of a trace, a platform and a value of each varied key. They are
// numbered with the last axis changing fastest.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace foresim::sweep {

inline constexpr std::size_t most_points = 100'000;

struct Axis {
  std::string key;
  std::vector<std::string> values;
};

// KEY=V1,V2,... as given to --vary. Commas in brackets or quotes belong to their value, and 1..4 stands for
// 1,2,3,4. Whatever is wrong throws InputError.
Axis parse_axis(const std::string& text);

class Grid {
 public:
  static constexpr std::size_t trace_axis = 0;
  static constexpr std::size_t platform_axis = 1;
  static constexpr std::size_t first_key_axis = 2;

  // Throws InputError for a key that is varied twice, or more than `most_points`.
  Grid(std::vector<std::string> traces, std::vector<std::string> platforms, const std::vector<Axis>& varied);

  std::size_t size() const { return size_; }
  const std::vector<Axis>& axes() const { return axes_; }

  // How far apart the numbers of neighbours along the axis are.
  std::size_t stride(std::size_t axis) const { return strides_[axis]; }
  std::size_t position(std::size_t point, std::size_t axis) const {
    return point / strides_[axis] % axes_[axis].values.size();
  }
  const std::string& value(std::size_t point, std::size_t axis) const {
    return axes_[axis].values[position(point, axis)];
  }

  // Those that have more than one value.
  const std::vector<std::size_t>& varying_axes() const { return varying_; }

  // "ethernet-1g, nodes.cores=4"
  std::string describe(std::size_t point, std::span<const std::size_t> along) const;
  std::string describe(std::size_t point) const;

 private:
  std::vector<Axis> axes_;
  std::vector<std::size_t> strides_;
  std::vector<std::size_t> varying_;
  std::size_t size_ = 1;
};

}  // namespace foresim::sweep
