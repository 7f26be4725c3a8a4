// A finished sweep, and its forms for other programs. docs/sweeps.md gives their keys and columns.
#pragma once

#include <string>
#include <vector>

#include "sweep/grid.hpp"
#include "sweep/outcome.hpp"

namespace foresim::sweep {

struct Results {
  const Grid& grid;
  std::vector<int> ranks;         // by trace
  std::vector<Outcome> outcomes;  // by point

  int ranks_at(std::size_t point) const { return ranks[grid.position(point, Grid::trace_axis)]; }
  std::size_t failures() const;
  // Each one once, with the first point that it concerns and how many more.
  std::vector<std::string> warnings() const;
  std::vector<std::string> errors() const;
};

std::string to_csv(const Results& results);
std::string to_json_text(const Results& results);

}  // namespace foresim::sweep
