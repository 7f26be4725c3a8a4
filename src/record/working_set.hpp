// The memory that this process touches, by the bit that the processor sets in each page's table entry.
//
// It needs no hardware counters, which most virtual machines lack. A page counts whole and once, however
// little of it is touched and however often. Clearing and reading each take some 75 ns for a resident page.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "record/part_format.hpp"

namespace foresim::record {

inline constexpr std::uintptr_t line_bytes = 64;

// A signal handler may call these two. False if the system does not allow it.
bool forget_touched_pages();
std::uint64_t touched_bytes();

std::uint64_t last_cache_bytes();

class WorkingSet {
 public:
  // Where the pages are that were touched. Returns how many of those bytes are data.
  std::uint64_t locate(std::uint64_t touched);
  bool is_known() const { return known_; }
  // Brings them back into the caches, if those can hold them. A prefetch never faults, so they may have been
  // unmapped since.
  void warm() const;
  // Otherwise, how long a few megabytes of them take to fetch; or 0. That differs from rank to rank by up to
  // a half, with where their pages lie in the machine's memory.
  Nanoseconds time_fetching(std::minstd_rand& chance) const;

 private:
  struct Range {
    std::uintptr_t start;
    std::uintptr_t end;
  };

  std::vector<Range> ranges_;
  bool known_ = false;
  bool fits_a_cache_ = true;
};

}  // namespace foresim::record
