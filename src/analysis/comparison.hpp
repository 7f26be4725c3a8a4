// Lays two runs of one program side by side: the error overall, by rank and by kind of call, and where they
// first drift apart. It reads each rank of both once, and keeps nothing of the calls.
//
// The runs need not be the same recording. Their calls are paired in order, leaving out those whose number
// depends on timing: empty polls, file calls and regions.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trace/reader.hpp"

namespace foresim::analysis {

struct TimePair {
  Duration reference{};
  Duration other{};

  Duration difference() const { return other - reference; }
  // None when the reference took no time.
  std::optional<double> error() const {
    if (reference == Duration::zero()) return std::nullopt;
    return to_seconds(difference()) / to_seconds(reference);
  }
};

// Of all ranks, in each run.
struct CountPair {
  std::uint64_t reference = 0;
  std::uint64_t other = 0;

  // None when the reference has none.
  std::optional<double> error() const {
    if (reference == 0) return std::nullopt;
    return (static_cast<double>(other) - static_cast<double>(reference)) / static_cast<double>(reference);
  }
};

// The first call, by the reference's clock, whose ends in the two runs lie further apart than the threshold.
struct Drift {
  trace::Rank rank = 0;
  std::uint64_t call = 0;  // its position in the reference
  std::string description;
  TimePair end;
};

struct Comparison {
  TimePair runtime;
  CountPair messages;
  CountPair message_bytes;
  CountPair collectives;          // one for each member
  CountPair collective_bytes;     // the sizes that their calls name
  std::vector<TimePair> by_rank;  // when each ended
  // Means over ranks. "computing" is the time between calls; the other names are trace::Kind's.
  std::map<std::string, TimePair> by_kind;
  std::optional<Drift> drift;
  Diagnostics diagnostics;
};

// `threshold` is a fraction of the reference's runtime. Both runs must have the same number of ranks.
Comparison compare(trace::Reader& reference, trace::Reader& other, double threshold);

}  // namespace foresim::analysis
