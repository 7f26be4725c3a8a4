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
  bool exact = false;  // solve sharing after every change, however many flows it reaches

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

  // `output` may be null when only the totals are wanted. A map of the network, with when each link was busy,
  // takes time and is for a trace that will be shown.
  trace::Summary run(trace::Sink* output, bool with_map = false);

 private:
  trace::Source& source_;
  const platform::Platform& platform_;
  Options options_;
  platform::Layout layout_;
  trace::Definitions definitions_;
};

}  // namespace foresim::sim
