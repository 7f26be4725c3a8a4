// What one pass over a run's calls leaves for later queries: each stretch cut into equal cells of time, at a
// few levels of detail, and the regions in which it starts. Stretches hold about equally many calls, so the
// cells are finest where the calls are densest. A large run is surveyed in the background, and each
// stretch can be used as soon as it is done.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <span>
#include <thread>

#include "web/query/raster.hpp"
#include "web/query/walk.hpp"

namespace foresim::web {

// The functions that name the open regions, outermost first.
using Regions = std::vector<std::uint32_t>;

class Survey {
 public:
  static constexpr std::size_t no_cells = 0;

  // The cells take at most `memory` bytes, or else one for each stretch. Without cells it is done at once.
  Survey(const IndexedRun& run, std::size_t memory);

  const IndexedRun& run() const { return run_; }

  // From 0 to 1. A survey that meets damage ends there, and leaves it to the queries to report.
  double progress() const { return progress_; }

  // Pauses for as long as a zoom takes to be answered and drawn. A low priority alone does not leave the
  // browser a whole core where two threads share one.
  void give_way() const { resume_at_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(90); }

  // At least `wanted` cells if there are as many, or else the most. None until the stretch is done.
  std::span<const Shares> cells(StretchId stretch, double wanted) const;
  Regions regions_at(StretchId stretch) const;

 private:
  bool done(StretchId stretch) const { return run_.place(stretch).block_offset < surveyed_offset_; }
  void survey(const std::stop_token& stop);
  void store_cells(StretchId stretch, std::vector<Levels>& levels);

  const IndexedRun& run_;
  std::vector<std::size_t> cell_counts_;          // by level, finest first
  std::vector<std::unique_ptr<Shares[]>> cells_;  // NOLINT(modernize-avoid-c-arrays): left uninitialised
  std::vector<Regions> regions_;                  // by stretch, if the run has any
  std::atomic<std::uint64_t> surveyed_offset_ = 0;
  std::atomic<double> progress_ = 0;
  mutable std::atomic<std::chrono::steady_clock::time_point> resume_at_{};
  std::jthread thread_;
};

// Tells in which regions the gap before each call of a scan lies. It must be shown every call.
class RegionFollower {
 public:
  explicit RegionFollower(const Survey& survey) : survey_(survey) {}

  const Regions& reach(const Walk& walk);

 private:
  const Survey& survey_;
  std::optional<StretchId> stretch_;
  Regions regions_;
  std::optional<std::pair<trace::Action, std::uint32_t>> mark_;  // of the last call
};

}  // namespace foresim::web
