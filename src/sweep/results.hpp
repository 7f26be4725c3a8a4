// A finished sweep, and its forms for other programs. docs/sweeps.md gives their keys and columns.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "files/claim.hpp"
#include "sweep/grid.hpp"
#include "sweep/outcome.hpp"

namespace foresim::sweep {

struct Results {
  Grid grid;
  std::vector<int> ranks;         // by trace
  std::vector<bool> whole;        // by trace: it did not end early
  std::vector<Outcome> outcomes;  // by point
  Diagnostics diagnostics;        // of the whole, and the points' merged

  int ranks_at(std::size_t point) const { return ranks[grid.position(point, Grid::trace_axis)]; }
  bool is_whole(std::size_t point) const { return whole[grid.position(point, Grid::trace_axis)]; }
  std::size_t failures() const;
  // Each kind once for each platform, with the first point that it concerns and how many more.
  Diagnostics diagnostics_of_points() const;
};

std::string to_csv(const Results& results);
nlohmann::ordered_json to_json(const Results& results);

// How the files of those two are told from a user's own.
OutputKind kind_of_csv();
OutputKind kind_of_json();

}  // namespace foresim::sweep
