// Chooses the recorded steps that stand for those which were not recorded. They should hold what comes every
// so many steps as often as the run does, and be late ones, since a run settles down.
#pragma once

#include "grow/evidence.hpp"

namespace foresim::grow {

// The run is its first `opening` steps, `bridge` steps up to `end`, those from `first` to `end` so many
// times, and the rest from `end` on.
struct Cycle {
  std::size_t opening = 0;
  std::size_t bridge = 0;  // 1 if requests are open from step to step, so that every pass finds the same ones
  std::size_t first = 0;
  std::size_t end = 0;
  std::uint64_t passes = 0;
};

// For a run of `steps` in all. `calls_a_step` is 0 unless few steps are to be written out.
std::optional<Cycle> choose_cycle(const Example& example, std::uint64_t steps, double calls_a_step);

}  // namespace foresim::grow
