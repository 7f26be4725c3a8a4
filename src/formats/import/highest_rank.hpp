// For formats that do not say how many ranks there are: whether every rank that a line names turns up.
#pragma once

#include <string>

#include "errors/input_error.hpp"
#include "formats/lines.hpp"
#include "trace/call.hpp"

namespace foresim::formats {

class HighestRank {
 public:
  trace::Rank named(trace::Rank rank, const Lines& lines) {
    if (rank > highest_) {
      highest_ = rank;
      place_ = lines.place();
    }
    return rank;
  }

  void check(trace::Rank ranks) const {
    if (highest_ < ranks) return;
    throw InputError("{}: this names rank {}, but the trace has only ranks 0 to {}", place_, highest_,
                     ranks - 1);
  }

 private:
  trace::Rank highest_ = -1;
  std::string place_;
};

}  // namespace foresim::formats
