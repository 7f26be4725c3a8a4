// A run as start-up, steps and an ending.
#pragma once

#include <optional>
#include <vector>

#include "steps/main_loop.hpp"
#include "trace/stream.hpp"
#include "trace/summary.hpp"

namespace foresim::steps {

struct Steps {
  std::uint64_t count = 0;
  Duration step{};     // the mean
  Duration startup{};  // from the runtime's start; it also holds what the first step took beyond the others

  // Of the same run with another number of steps, in seconds, since that may be longer than any trace.
  double runtime_with(std::uint64_t steps, Duration runtime) const;
  bool operator==(const Steps&) const = default;
};

// Watches a few ranks. Its memory does not follow the run's length: it searches a window of calls at a time.
class StepFinder final : public trace::Sink {
 public:
  explicit StepFinder(const trace::Definitions& definitions);

  void append(trace::Rank rank, const trace::Call& call) override;
  // Once, after the last call. None if there is no main loop that the ranks agree on.
  std::optional<Steps> finish(const trace::Summary& summary);

  std::vector<trace::Rank> watched_ranks() const;

 private:
  struct TimedLoop {
    Anchor anchor;
    std::uint64_t count = 0;
    Duration first_end{}, second_end{}, last_end{};  // of the anchor's calls
    Duration lead{};  // from the end of the call before to the end of the anchor's, summed but for the first
    double work = 0;

    void add_step(Duration previous_end, Duration end);
    Duration span() const { return last_end - first_end; }
  };

  struct Watched {
    trace::Rank rank = 0;
    std::vector<Event> events;
    std::vector<Duration> ends;
    Event before;  // the window
    Duration end_before{};
    TimedLoop going;
    TimedLoop longest;
  };

  void close_window(Watched& watched) const;

  const trace::Definitions& definitions_;
  std::vector<Watched> watched_;
};

// Of a trace that has its times, as a .fsim file does. It reads a few ranks.
std::optional<Steps> find_steps(trace::Source& run, const trace::Summary& summary);

}  // namespace foresim::steps
