// Reads all ranks' calls once, in order of their ends, and as each ends books its time, charges its wait,
// extends its rank's path and advances the rank's clock on the ideal network.
//
// A call is started as soon as the one before has ended, so whatever was started before a call's end is known
// by then. Only a collective that some may leave early has to start in its turn.
#pragma once

#include <deque>
#include <queue>

#include "analysis/sweep/pace.hpp"

namespace foresim::analysis {

class Sweep {
 public:
  // The window is on the trace's clock. `in_scope` is by function, and empty unless a region is asked for.
  struct Bounds {
    Duration begin{};
    Duration end{};
    std::vector<bool> in_scope;
  };

  Sweep(trace::Source& run, const trace::Summary& summary, Bounds bounds);

  // Leaves the runtime, the means and the efficiencies to the caller.
  void run(Analysis& analysis, const OnProgress& on_progress);

 private:
  enum class Edge : std::uint8_t { start, end };

  struct Appointment {
    Duration time{};
    Edge edge = Edge::start;
    trace::Rank rank = 0;

    bool operator>(const Appointment& other) const {
      return std::tuple(time.count(), edge, rank) > std::tuple(other.time.count(), other.edge, other.rank);
    }
  };

  // Empty polls, which the next call may show to have been a wait for somebody.
  struct Polling {
    Duration length{};
    Duration counted{};
    StepId tip = Paths::origin;  // from before them
  };

  struct RankState {
    std::unique_ptr<trace::Cursor> cursor;
    trace::Call call;
    trace::TimeSplit inside;  // the call's own time, without the gap
    std::vector<Ending> endings;
    std::uint64_t index = 0;
    std::size_t cleared = 0;  // so many of the endings are known not to hold it up
    SpotId spot = Ledger::nowhere;
    StepId tip = Paths::origin;
    Duration now{};
    Duration ideal{};
    Duration ideal_in_scope{};
    Duration overlap{};
    Duration overlap_mark{};  // its computing up to here has been looked at
    Polling polling;
    std::uint64_t region_depth = 0;
    bool held = false;
  };

  bool in_scope(const RankState& state) const { return bounds_.in_scope.empty() || state.region_depth > 0; }
  Duration in_window(Duration begin, Duration end) const {
    return std::max(std::min(end, bounds_.end) - std::max(begin, bounds_.begin), Duration::zero());
  }
  Duration counted(const RankState& state, Duration begin, Duration end) const {
    return in_scope(state) ? in_window(begin, end) : Duration::zero();
  }

  void keep_appointment();
  void advance(trace::Rank rank);
  bool read_call(trace::Rank rank);
  void begin_rank(trace::Rank rank, Duration time);
  void start_call(trace::Rank rank);
  void try_to_end(trace::Rank rank);
  void end_call(trace::Rank rank);
  void end_with_partners(trace::Rank rank);
  void count_transfer(SpotId spot, const Outcome& outcome);
  void note_overlap(trace::Rank rank, const Moments& moments);
  void mark_regions(trace::Rank rank);

  Duration book(RankState& state, Activity activity, Duration length);
  void spend(RankState& state, Activity activity, Duration length);
  void advance_ideal(RankState& state, Duration to) const;
  void stop_polling(RankState& state);
  void charge(WaitState wait_state, SpotId waiting_in, StepId late, StepId early, Duration time);
  void tidy();
  void close(Analysis& analysis);

  trace::Source& source_;
  const trace::Definitions& definitions_;
  const trace::Summary& summary_;
  Bounds bounds_;
  Ledger ledger_;
  Paths paths_;
  Partners partners_;
  Pace pace_;
  std::vector<RankState> ranks_;
  std::priority_queue<Appointment, std::vector<Appointment>, std::greater<>> agenda_;
  std::deque<std::pair<trace::Rank, std::uint64_t>> held_;  // at these calls, which all end at `instant_`
  Duration instant_{};
  std::vector<Outcome> outcomes_;
  double reach_a_picosecond_;
  double replay_steps_ = 0;
};

}  // namespace foresim::analysis
