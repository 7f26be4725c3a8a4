// How far a run may exceed its reference before `compare` fails, as when CI guards a program's communication.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "analysis/comparison.hpp"

namespace foresim::api {

struct ComparedCount {
  const char* key;
  const char* label;
  bool is_bytes;
  analysis::CountPair analysis::Comparison::*counts;
};

inline constexpr std::array<ComparedCount, 4> compared_counts{{
    {"messages", "Messages", false, &analysis::Comparison::messages},
    {"message_bytes", "  their bytes", true, &analysis::Comparison::message_bytes},
    {"collectives", "Collective calls", false, &analysis::Comparison::collectives},
    {"collective_bytes", "  their bytes", true, &analysis::Comparison::collective_bytes},
}};

class GrowthLimits {
 public:
  // Each is KEY=SHARE, or a share alone for all the counts. Whatever is wrong throws InputError.
  explicit GrowthLimits(const std::vector<std::string>& texts);

  bool empty() const { return limits_.empty(); }
  // One for each figure that is above its limit.
  Diagnostics check(const analysis::Comparison& comparison) const;

 private:
  std::map<std::string, double> limits_;
};

}  // namespace foresim::api
