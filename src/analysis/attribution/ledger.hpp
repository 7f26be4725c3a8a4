// The attribution's accounts: time by rank, by call site and by region, and waiting by its cause.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <tuple>

#include "analysis/analyze.hpp"
#include "analysis/attribution/function_account.hpp"

namespace foresim::analysis {

using SpotId = std::uint32_t;

// An activity at a spot, in one word.
class Task {
 public:
  Task() = default;
  Task(SpotId spot, Activity activity) : code_(spot << 3U | static_cast<std::uint32_t>(activity)) {}

  SpotId spot() const { return code_ >> 3U; }
  Activity activity() const { return static_cast<Activity>(code_ & 7U); }
  bool operator==(const Task&) const = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, Task task) {  // NOLINT: Abseil finds it by this name
    return Hash::combine(std::move(hash), task.code_);
  }

 private:
  std::uint32_t code_ = 0;
};

inline Duration& part_of(trace::TimeSplit& split, Activity activity) {
  return split.*activity_parts[static_cast<std::size_t>(activity)];
}

class Ledger {
 public:
  // Where a rank is before its first call.
  static constexpr SpotId nowhere = 0;

  explicit Ledger(const trace::Definitions& definitions);

  // `previous` is the spot of the rank's call before this one.
  SpotId spot_of(trace::Rank rank, const trace::Call& call, SpotId previous) {
    const bool ends_region = !call.operations.empty() && call.operations[0].action == trace::Action::leave;
    const SiteKey key{call.function, call.site, call.path == 0 ? 0 : naming_of(call.path), ends_region};
    // Programs loop, so a call mostly repeats, or is followed by the one that followed it last time.
    SpotId spot = spots_[previous].key == key ? previous : spots_[previous].next;
    if (previous == nowhere || spot == nowhere || spots_[spot].key != key) {
      spot = find_spot(rank, key);
      spots_[previous].next = spot;
    }
    SpotBook& book = spots_[spot];
    const SiteId before = previous == nowhere ? book.site : spots_[previous].site;
    book.previous_lead += before == book.previous ? call.work + call.sleep : -call.work - call.sleep;
    if (book.previous_lead <= Duration::zero()) {
      book.previous = before;
      book.previous_lead = -book.previous_lead;
    }
    return spot;
  }

  SiteId site_of(SpotId spot) const { return spots_[spot].site; }
  trace::Rank rank_of(SpotId spot) const { return spots_[spot].rank; }
  std::size_t site_count() const { return sites_.size(); }
  trace::TimeSplit& split_of(trace::Rank rank) { return splits_[rank]; }

  void add_time(Task task, Duration time) {
    SpotBook& spot = spots_[task.spot()];
    SiteBook& site = sites_[spot.site];
    const Activity activity = task.activity();
    part_of(splits_[spot.rank], activity) += time;
    site.time[static_cast<std::size_t>(activity)] += time;
    if (activity == Activity::compute || activity == Activity::sleep) spot.busy += time;
    if (activity == Activity::io) spot.io += time;
  }

  void add_profile(SpotId spot, std::uint32_t profile, Duration time) {
    functions_.add(spot - 1, profile, time);
  }

  // Messages that a rank takes in one after another, and all their bytes.
  void add_intake(SpotId spot, double messages, double bytes) {
    spots_[spot].messages_in += messages;
    spots_[spot].bytes_in += bytes;
  }

  void count_call(SpotId spot, const trace::Call& call);
  // A message or a collective that began at one site has ended at a spot.
  void count_transfer(SpotId spot, SiteId started_at, Bytes bytes);
  void add_wait(WaitState state, Duration time) { waits_[static_cast<std::size_t>(state)] += time; }
  void charge(WaitState state, SiteId waiting_in, Task cause, double picoseconds) {
    causes_[{waiting_in << 3U | static_cast<std::uint32_t>(state), cause}] += Total{picoseconds};
  }
  void add_to_path(Task task, Duration time) { on_path_.emplace_back(task, time); }

  void enter_region(trace::Rank rank, std::uint32_t function, bool counts);
  void leave_region(trace::Rank rank, std::uint32_t function);

  // Fills in the sites, spots, functions, regions, waits, causes and traffic, and the ranks' times.
  void close(Analysis& analysis);

 private:
  // A sum over ranks, which whole picoseconds could not hold.
  using Total = std::chrono::duration<double, std::pico>;
  using Totals = std::array<Total, activity_parts.size()>;
  // A function, a site, the first path that is named as the call's is, and whether it ends a region.
  using SiteKey = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, bool>;

  struct SiteBook {
    CallSite counts;
    std::uint64_t lead = 0;  // of `started_at` in a majority vote
    Totals time{};
  };

  struct SpotBook {
    SiteKey key;
    SpotId next = nowhere;
    trace::Rank rank = 0;
    SiteId site = 0;
    SiteId previous = 0;
    Duration previous_lead{};  // in a majority vote by the work
    Duration busy{};
    Duration io{};
    std::uint64_t started = 0;
    double messages_in = 0;
    double bytes_in = 0;
  };

  struct Visit {
    std::uint64_t depth = 0;
    trace::TimeSplit before;
  };

  struct RegionBook {
    std::uint64_t visits = 0;
    Totals time{};
  };

  std::uint32_t naming_of(std::uint32_t path) {
    return namings_[path] != 0 ? namings_[path] : find_naming(path);
  }
  std::uint32_t find_naming(std::uint32_t path);
  void name_site(CallSite& site, std::uint32_t path) const;
  SpotId find_spot(trace::Rank rank, const SiteKey& key);
  void end_visit(trace::Rank rank, std::uint32_t function, const Visit& visit);
  Duration mean_of(Total total) const;
  trace::TimeSplit mean_of(const Totals& totals) const;
  void close_steady_communication(Analysis& analysis) const;
  void close_regions(Analysis& analysis);
  void close_causes(Analysis& analysis) const;

  const trace::Definitions& definitions_;
  std::vector<trace::TimeSplit> splits_;
  FunctionAccount functions_;
  std::vector<std::uint32_t> namings_;  // by path; 0 until it is met
  absl::flat_hash_map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> first_paths_;  // by naming
  std::vector<SiteBook> sites_;
  std::vector<SpotBook> spots_{1};
  absl::flat_hash_map<SiteKey, SiteId> site_ids_;
  absl::flat_hash_map<std::pair<trace::Rank, SiteId>, SpotId> spot_ids_;
  absl::flat_hash_map<std::pair<trace::Rank, std::uint32_t>, Visit> visits_;
  std::vector<RegionBook> regions_;  // by function
  std::array<Total, wait_state_count> waits_{};
  absl::flat_hash_map<std::pair<std::uint32_t, Task>, Total> causes_;
  std::vector<std::pair<Task, Duration>> on_path_;
  Traffic traffic_;
};

}  // namespace foresim::analysis
