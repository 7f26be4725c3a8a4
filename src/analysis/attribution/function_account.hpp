// Which of the program's functions the computing is spent in: in all, before each call site, and where a rank
// has more of it than the others.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "analysis/analyze.hpp"
#include "analysis/program_functions.hpp"

namespace foresim::analysis {

class FunctionAccount {
 public:
  explicit FunctionAccount(const trace::Definitions& definitions)
      : definitions_(definitions), functions_(definitions) {}

  const ProgramFunctions& functions() const { return functions_; }

  // `spot` is in Analysis::spots, and `profile` is not 0.
  void add(std::uint32_t spot, std::uint32_t profile, Duration time) { times_[{spot, profile}] += time; }
  // Once the analysis has its sites and spots.
  void close(Analysis& analysis) const;

 private:
  struct Entry {
    std::uint32_t spot;
    std::uint32_t profile;
    double seconds;
  };

  void list_functions(const std::vector<Entry>& entries, Analysis& analysis) const;
  void name_work(const std::vector<Entry>& entries, Analysis& analysis) const;

  const trace::Definitions& definitions_;
  ProgramFunctions functions_;
  absl::flat_hash_map<std::pair<std::uint32_t, std::uint32_t>, Duration> times_;
};

}  // namespace foresim::analysis
