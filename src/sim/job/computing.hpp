// Replays the ranks' work on the hardware's cores, caches and memory. docs/models/nodes.md has the sums.
//
// A stretch has a serial and a parallel part. In each, the recording machine's caches say how much of the
// time its traffic explains, and the rest is the core's. On the target the core's time is scaled, and the
// traffic comes from what the rank has of the caches there. The bytes that they do not hold flow from the
// memory domain while the cores compute, and the part ends when both have.
#pragma once

#include <vector>

#include "sim/hardware/hardware.hpp"
#include "trace/supply.hpp"

namespace foresim::sim {

class Computing {
 public:
  // Work that one thread did, or all of a rank's.
  struct Part {
    Duration work{};
    bool parallel = false;
    double traffic = 0;
    Bytes footprint;
  };

  // Both are part of the computing time.
  struct MemoryWait {
    Duration for_bandwidth{};   // after the cores had done their part
    Duration for_lost_cache{};  // what that part took longer, since others had some of the cache
  };

  // Which typical figures some work has used in place of the platform's own.
  struct Assumed {
    std::optional<Bandwidth> memory_bandwidth;
    std::optional<Bytes> l3_cache;
  };

  // The ranks are the processes from `first` on.
  Computing(Hardware& hardware, const platform::Allocation& allocation, const trace::Definitions& definitions,
            ProcessId first);
  Computing(const Computing&) = delete;
  Computing& operator=(const Computing&) = delete;

  // The work before a call is its serial part and then its parallel one, either of which may be empty.
  Part serial_part(trace::Rank rank, const trace::Call& call) const {
    if (is_threaded_) return part_of(rank, call, false);
    return {call.work, false, static_cast<double>(call.traffic.count()), call.footprint};
  }
  Part parallel_part(trace::Rank rank, const trace::Call& call) const {
    return is_threaded_ ? part_of(rank, call, true) : Part{};
  }
  Part inner_part(const trace::Call& call) const {
    return {call.inner_work, !definitions_.knows_parallel_work};
  }

  // Returns how long it would take with cores and memory bandwidth of its own.
  Duration start(trace::Rank rank, const Part& part, Signal done) {
    if (is_threaded_ || part.traffic > 0) return start_with_threads_or_traffic(rank, part, done);
    return hardware_.cores.compute(first_ + rank, part.work, 1, done);
  }
  // Since it was last taken.
  MemoryWait take_memory_wait(trace::Rank rank) {
    return ranks_.empty() ? MemoryWait{} : std::exchange(ranks_[rank].wait, {});
  }

  const Assumed& assumed() const { return assumed_; }

 private:
  // That share a part's work.
  struct Threads {
    std::uint32_t recorded = 1;
    std::uint32_t here = 1;
  };

  struct RankState {
    Signal done;
    std::uint32_t pending = 0;  // of its cores and its memory
    Duration cores_ended{};
    MemoryWait wait;
  };

  // What stands in for the figures that a platform leaves out.
  struct FamiliarLevels {
    double l2_capacity = 0;
    double l3_capacity = 0;
    Bandwidth l2, l3, memory;
  };

  enum class Neighbours : std::uint8_t { present, absent };

  Threads threads_of(trace::Rank rank) const;
  Part part_of(trace::Rank rank, const trace::Call& call, bool parallel) const;
  Duration start_with_threads_or_traffic(trace::Rank rank, const Part& part, Signal done);
  Duration start_with_traffic(trace::Rank rank, const Part& part, Threads threads, Signal done);
  bool needs_typical_figures(ProcessId process, Threads threads) const;
  const FamiliarLevels& familiar_levels(std::uint32_t threads);
  trace::Supply supply_here(ProcessId process, Bytes footprint, Threads threads, Neighbours neighbours);
  void cores_end(trace::Rank rank);
  void one_ends(trace::Rank rank);

  Hardware& hardware_;
  const trace::Definitions& definitions_;
  platform::NodeMemory memory_;
  ProcessId first_;
  std::uint32_t cores_per_rank_;
  bool fills_its_cores_;  // a rank runs a thread on each, however many it was recorded with
  bool is_threaded_;
  bool is_described_;
  Handler on_cores_end_;
  Handler on_memory_ends_;
  std::vector<RankState> ranks_;                         // empty until memory matters
  std::vector<std::optional<FamiliarLevels>> familiar_;  // by threads
  Assumed assumed_;
};

}  // namespace foresim::sim
