// Maps a trace and a platform to another trace, with the same calls at new times.
#pragma once

#include <stdexcept>
#include <string>

#include "platform/cluster.hpp"
#include "trace/stream.hpp"
#include "trace/summary.hpp"

namespace foresim::sim {

struct Options {
  std::string model = "flow";
  bool live_wildcards = false;
  bool exact = false;          // solve sharing after every change, however many flows it reaches
  bool all_steps = false;      // simulate every pass of a grown trace's repeated steps
  bool recorded_deal = false;  // a task pool's workers keep their recorded tasks

  bool operator==(const Options&) const = default;
};

// The text names the ranks that cannot go on, and their calls.
class Deadlock : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws InputError for options that no simulation takes.
void check(const Options& options);

// What a simulation of so many ranks usually takes at most, with its reader and writer.
std::uint64_t usual_memory(trace::Rank ranks);

class Simulation {
 public:
  // The source and the platform must outlive it. Throws InputError when the job does not fit.
  Simulation(trace::Source& source, const platform::Platform& platform, Options options);

  // Of the simulated trace; its diagnostics are whole after run().
  const trace::Definitions& definitions() const { return definitions_; }

  // `output` gets every call of the run, whose totals then have a map of the network. Without one, repeated
  // steps may be skipped, and `watcher` gets the calls that are simulated. Either may be null.
  trace::Summary run(trace::Sink* output, trace::Sink* watcher = nullptr);
  std::uint64_t skipped_steps() const { return skipped_steps_; }

 private:
  trace::Summary run_repeated(trace::Sink* sink, bool is_written);
  trace::Summary run_dealt(trace::Sink* sink, bool is_written);
  trace::Summary replay(trace::Source& source, trace::Sink* sink, bool is_written);

  trace::Source& source_;
  const platform::Platform& platform_;
  Options options_;
  platform::Layout layout_;
  trace::Definitions definitions_;
  std::uint64_t skipped_steps_ = 0;
};

}  // namespace foresim::sim
