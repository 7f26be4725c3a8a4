// Lets a tracer's regions stand in for samples. The regions that a rank is in are its call path, and the work
// in between two marks is all the innermost one's.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "trace/definitions.hpp"

namespace foresim::formats {

class ImportedTrace;

class RegionFrames {
 public:
  struct Labels {
    std::uint32_t path = 0;
    std::uint32_t profile = 0;
  };

  // Of each call of the rank in turn.
  Labels follow(ImportedTrace& trace, trace::Rank rank, const trace::Call& call);
  // Gives each profile a count in proportion to its work, as samples would.
  void weigh(std::vector<trace::Profile>& profiles) const;

 private:
  struct Open {
    std::uint32_t function;
    std::uint32_t frame;
  };

  void mark(ImportedTrace& trace, std::vector<Open>& open, const trace::Call& call);

  std::vector<std::vector<Open>> ranks_;
  absl::flat_hash_map<std::uint32_t, std::uint32_t> sites_;     // by function
  absl::flat_hash_map<std::uint32_t, std::uint32_t> profiles_;  // by frame
  std::vector<double> seconds_;                                 // by profile
};

}  // namespace foresim::formats
