// How the verdict and the tables name things, and choose the few that are worth naming.
#pragma once

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "analysis/analyze.hpp"

namespace foresim::analysis {

// "MPI_Send in step (solver.c:41)", or less where less is known.
std::string describe_briefly(const CallSite& site);
// With " under solve (solver.c:90)" after it, if that is where the real work is.
std::string describe(const CallSite& site);
// "before MPI_Send in step (solver.c:41)", or "in \"halo\"" for the end of a region.
std::string work_leading_to(const CallSite& site);
// "in smooth, before MPI_Send in step (solver.c:41)" where samples say so, and otherwise the same.
std::string computing_at(const CallSite& site);
// "rank 2", "ranks 0 and 3", "ranks 0-3 and 8", or how many there are.
std::string name_ranks(const std::vector<trace::Rank>& rising);
std::string times_as_fast(double factor);
std::string percent(double fraction);
// "12,500 messages", "1 message".
std::string count_of(double count, std::string_view noun);
std::string capitalised(std::string text);

// The places of the `count` items that weigh the most, heaviest first.
template <typename Item, typename Weight>
std::vector<std::uint32_t> greatest(const std::vector<Item>& items, std::size_t count, Weight weight) {
  std::vector<std::uint32_t> places(items.size());
  std::iota(places.begin(), places.end(), 0);
  const auto last = places.begin() + static_cast<std::ptrdiff_t>(std::min(count, places.size()));
  std::partial_sort(places.begin(), last, places.end(), [&](std::uint32_t one, std::uint32_t other) {
    const auto first = weight(items[one]);
    const auto second = weight(items[other]);
    return first != second ? first > second : one < other;
  });
  places.erase(last, places.end());
  return places;
}

}  // namespace foresim::analysis
