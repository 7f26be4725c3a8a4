// A trace with its index in memory, so that any thread can go straight to any rank's calls at any time.
// Times here are the page's: picoseconds since the start of the runtime, as doubles.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "trace/reader.hpp"
#include "web/pieces.hpp"
#include "web/sampled_functions.hpp"

namespace foresim::web {

struct Interval {
  double from = 0;
  double to = 0;

  double length() const { return to - from; }
  bool holds(double time) const { return time >= from && time <= to; }
  double overlap(Interval other) const {
    return std::max(std::min(to, other.to) - std::max(from, other.from), 0.0);
  }
};

// A stretch's place in the index.
using StretchId = std::size_t;

struct StretchRange {
  StretchId first = 0;
  StretchId end = 0;

  bool empty() const { return first == end; }
  std::size_t size() const { return end - first; }
};

// Of some time, in 255ths, by activity.
using Shares = std::array<std::uint8_t, activity_count>;

class IndexedRun {
 public:
  explicit IndexedRun(std::shared_ptr<const trace::Reader> trace);

  const trace::Reader& trace() const { return *trace_; }
  const trace::Definitions& definitions() const { return definitions_; }
  double time(Duration instant) const { return static_cast<double>((instant - start_).count()); }
  Duration run_end() const { return end_; }
  // The runtime, with MPI_Init before it and MPI_Finalize after.
  Interval extent() const { return extent_; }
  std::uint64_t unpacked_bytes() const { return unpacked_bytes_; }
  // By Call::profile.
  const std::vector<MainFunction>& main_functions() const { return main_functions_; }

  std::size_t stretch_count() const { return places_.size(); }
  const trace::StretchPlace& place(StretchId stretch) const { return places_[stretch]; }
  Interval span(StretchId stretch) const;
  // The index does not tell messages from other MPI calls.
  const Shares& rough_shares(StretchId stretch) const { return shares_[stretch]; }

  StretchRange of_rank(trace::Rank rank) const { return {first_of_rank_[rank], first_of_rank_[rank + 1]}; }
  StretchRange touching(trace::Rank rank, Interval window) const;
  // The rank must have calls.
  StretchId holding_call(trace::Rank rank, std::uint64_t index) const;

  // What reading the stretch up to this time costs, in bytes of calls that take as long to read.
  double cost(StretchId stretch, double until) const;
  void sort_by_block(std::vector<StretchId>& stretches) const;

 private:
  std::shared_ptr<const trace::Reader> trace_;
  const trace::Definitions& definitions_;
  std::vector<MainFunction> main_functions_ = main_functions_in(definitions_);
  Duration start_;
  Duration end_;
  Interval extent_;
  std::uint64_t unpacked_bytes_ = 0;
  std::vector<trace::StretchPlace> places_;
  std::vector<Shares> shares_;
  std::vector<StretchId> first_of_rank_;
  std::vector<Duration> end_of_rank_;
};

}  // namespace foresim::web
