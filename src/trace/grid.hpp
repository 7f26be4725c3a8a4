#pragma once

#include <algorithm>
#include <span>

#include "trace/definitions.hpp"

namespace foresim::trace {

// Whether the grid has just one place for each of so many ranks. A communicator without a grid passes.
inline bool fits(std::span<const Dimension> grid, std::size_t ranks) {
  std::uint64_t places = 1;
  for (const Dimension& dimension : grid)
    places = std::min<std::uint64_t>(places * dimension.size, ranks + 1);
  return grid.empty() || places == ranks;
}

}  // namespace foresim::trace
