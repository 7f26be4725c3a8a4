// A machine's caches and memory as one core sees them. A recording stores them, so that a replay can tell how
// much of the work was spent on moving bytes, and a calibration writes them into a platform. Header-only: the
// recorder uses it too.
//
// The kernel is STREAM's triad, and its bytes are counted as STREAM counts them. It keeps its best time. All
// levels together take 0.1 to 0.2 s, and for that long a few times the last cache's size of memory.
#pragma once

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <string>
#include <vector>

#include "trace/definitions.hpp"
#include "trace/this_machine.hpp"

namespace foresim::trace {
namespace caches {

// Of a list such as "0-3,64-67"; at least 1.
inline std::uint32_t count_of_cpus(const std::string& list) {
  unsigned long count = 0;
  for (const char* place = list.c_str(); *place >= '0' && *place <= '9';) {
    char* end = nullptr;
    const unsigned long first = std::strtoul(place, &end, 10);
    const unsigned long last = *end == '-' ? std::strtoul(end + 1, &end, 10) : first;
    count += std::max(last, first) - first + 1;
    place = *end == ',' ? end + 1 : end;
  }
  return static_cast<std::uint32_t>(std::max(count, 1UL));
}

// From the second level on, with no bandwidths. `cpu` is a folder such as /sys/devices/system/cpu/cpu0.
inline std::vector<MemoryLevel> listed_in(const std::string& cpu) {
  const std::uint32_t threads_a_core = count_of_cpus(first_line_of(cpu + "/topology/thread_siblings_list"));
  std::vector<MemoryLevel> levels;
  for (const std::string& cache : folders_of_caches(cpu)) {
    const std::string level = first_line_of(cache + "/level");
    const Bytes size{std::strtoull(first_line_of(cache + "/size").c_str(), nullptr, 10) << 10U};
    if (level[0] == '1' || size == Bytes{} || first_line_of(cache + "/type").starts_with("Instruction"))
      continue;
    const std::uint32_t sharers = count_of_cpus(first_line_of(cache + "/shared_cpu_list"));
    levels.push_back({size, std::max(sharers / threads_a_core, 1U)});
  }
  return levels;
}

// Where the kernel lists none, the C library may know their sizes. Where neither does, common ones stand in.
inline std::vector<MemoryLevel> of_this_core() {
  std::vector<MemoryLevel> levels = listed_in(folder_of_cpu(std::max(sched_getcpu(), 0)));
  if (!levels.empty()) return levels;
  const auto size_or = [](int name, std::uint64_t common) {
    const long size = sysconf(name);
    return Bytes{size > 0 ? static_cast<std::uint64_t>(size) : common};
  };
  const auto cores = static_cast<std::uint32_t>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
  return {{size_or(_SC_LEVEL2_CACHE_SIZE, 1 << 20), 1}, {size_or(_SC_LEVEL3_CACHE_SIZE, 16 << 20), cores}};
}

// Filled by the thread that makes it, and so in that thread's memory domain.
class TriadMemory {
 public:
  explicit TriadMemory(std::size_t bytes)
      : bytes_(bytes),
        start_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (start_ == MAP_FAILED) return;
    madvise(start_, bytes, MADV_HUGEPAGE);  // faults on small pages would take most of the time
    std::fill_n(static_cast<double*>(start_), bytes / sizeof(double), 1.0);
  }
  TriadMemory(const TriadMemory&) = delete;
  TriadMemory& operator=(const TriadMemory&) = delete;
  ~TriadMemory() {
    if (start_ != MAP_FAILED) munmap(start_, bytes_);
  }

  // Null if the system has no memory to spare.
  void* start() const { return start_ != MAP_FAILED ? start_ : nullptr; }

 private:
  std::size_t bytes_;
  void* start_;
};

// Over three arrays that lie in the first `bytes` of `memory`. Returns the bytes that it moved.
inline double run_triad(void* memory, std::size_t bytes) {
  // The width is spelt out, so that the compiler's options do not change what is measured.
  using Pair = double __attribute__((vector_size(16)));
  // Arrays that start at the same place in a page would make loads wait for unrelated stores.
  constexpr std::size_t page = 4096 / sizeof(Pair);
  const std::size_t length = (bytes / 3 / sizeof(Pair) / page - 1) * page + page / 4;
  Pair* const a = static_cast<Pair*>(memory);
  const Pair* const b = a + length;
  const Pair* const c = b + length;
  const std::size_t passes = std::max<std::size_t>((4 << 20) / bytes, 1);
  for (std::size_t pass = 0; pass < passes; ++pass) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < length; ++i) a[i] = b[i] + 3.0 * c[i];
    asm volatile("" : : "r"(a) : "memory");
  }
  return static_cast<double>(3 * length * sizeof(Pair) * passes);
}

inline Bandwidth triad_bandwidth(void* memory, std::size_t bytes) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point until = Clock::now() + std::chrono::milliseconds(20);
  std::chrono::duration<double> best{1e9};
  double moved = 0;
  for (int attempt = 0; attempt < 4 || Clock::now() < until; ++attempt) {
    const Clock::time_point start = Clock::now();
    moved = run_triad(memory, bytes);
    best = std::min<std::chrono::duration<double>>(best, Clock::now() - start);
  }
  return Bandwidth::from_bytes_per_second(moved / std::max(best.count(), 1e-9));
}

}  // namespace caches

// Empty if the system has no memory to spare for it.
inline std::vector<MemoryLevel> measure_memory_levels() {
  std::vector<MemoryLevel> levels = caches::of_this_core();
  const std::size_t total = std::clamp<std::size_t>(4 * levels.back().size.count(), 32 << 20, 384 << 20);
  levels.push_back({.cores = levels.back().cores});
  const caches::TriadMemory memory(total);
  if (memory.start() == nullptr) return {};
  double inner_size = 48 << 10;  // of a first-level cache
  Bandwidth inner_bandwidth;
  for (MemoryLevel& level : levels) {
    const auto size = static_cast<double>(level.size.count());
    // Halfway to the level before it, on a logarithmic scale.
    const double bytes =
        std::clamp<double>(std::sqrt(inner_size * size), 64 << 10, static_cast<double>(total));
    level.bandwidth =
        std::min(caches::triad_bandwidth(memory.start(), static_cast<std::size_t>(bytes)), inner_bandwidth);
    inner_size = size;
    inner_bandwidth = level.bandwidth;
  }
  return levels;
}

}  // namespace foresim::trace
