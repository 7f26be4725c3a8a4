// A rank's computing from one call to the next, or the time of a file call that waits for no other rank.
#pragma once

#include <cstdint>

#include "record/part_format.hpp"

namespace foresim::collect {

struct Stretch {
  trace::Rank rank = 0;
  std::uint64_t kind = 0;   // the two call sites that it lies between
  std::uint64_t visit = 0;  // how many of its kind the rank has had before
  double time = 0;          // nanoseconds on a core
  double probe = 0;  // what a fixed loop took on that core as the stretch began and ended; 0 if not run
  double memory_probe = 0;  // what fetching a fixed amount of the rank's data took before it; likewise
  double touched = 0;       // bytes, if its pages were counted
  std::uint8_t conditions = 0;
  bool has_team = false;  // of several OpenMP threads

  bool was(unsigned condition) const { return (conditions & condition) != 0; }
};

}  // namespace foresim::collect
