// How much larger or smaller each kind of message, stretch of work and count is in the grown job.
#pragma once

#include "grow/communicators.hpp"
#include "grow/request.hpp"
#include "grow/trend.hpp"

namespace foresim::grow {

struct Factors {
  std::vector<double> sizes;                          // by Note::size_law
  std::vector<double> work;                           // by RankCalls::work_law
  double rare_work = 1;                               // beyond a kind's usual, which goes as all work does
  std::vector<double> footprints;                     // by role
  absl::flat_hash_map<std::uint64_t, double> counts;  // of those that change, by counted_name
  double steps = 1;
  double tasks = 1;
  double work_a_task = 1;
  double doubt_of_work = 0;  // the deviation of its logarithm
};

// The first of `evidence` is the example's.
Factors factors_for(const Example& example, const Kinds& kinds, std::span<const Evidence> evidence,
                    Scaling scaling, const Imitation& imitation, const Communicators& communicators);

// Those that rise or fall with every count of ranks, by more than chance would have them.
std::vector<std::uint64_t> changing_counts(std::span<const Evidence> evidence);

// None if all are at one count.
std::optional<Scaling> scaling_in(std::span<const Evidence> evidence);

}  // namespace foresim::grow
