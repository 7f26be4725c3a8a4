#include "sim/simulation.hpp"

#include <fmt/core.h>

#include "errors/input_error.hpp"
#include "errors/memory.hpp"
#include "sim/job/job.hpp"
#include "sim/job/loads.hpp"
#include "sim/platform_diagnostics.hpp"

namespace foresim::sim {
namespace {

constexpr double tolerance = 0.01;

// Less than any replay needs; docs/performance.md has what a halo takes.
constexpr std::uint64_t least_bytes_a_rank = 1536;

platform::Layout lay_out_if_it_fits(const platform::Platform& platform,
                                    const trace::Definitions& definitions) {
  require_memory(least_bytes_a_rank * definitions.ranks,
                 fmt::format("simulating {} ranks", definitions.ranks));
  return platform::lay_out(platform, definitions.ranks, definitions.most_threads());
}

}  // namespace

void check(const Options& options) { find_model(options.model); }

std::uint64_t usual_memory(trace::Rank ranks) {
  constexpr std::uint64_t buffers = 128 << 20U;
  return buffers + 4 * least_bytes_a_rank * ranks;
}

Simulation::Simulation(trace::Source& source, const platform::Platform& platform, Options options)
    : source_(source),
      platform_(platform),
      options_(std::move(options)),
      layout_(lay_out_if_it_fits(platform, source.definitions())),
      definitions_(source.definitions()) {
  check(options_);
  if (!definitions_.missing_for_replay.empty()) {
    throw InputError("this trace cannot be replayed: {}; record the program with foresim record",
                     definitions_.missing_for_replay);
  }
  definitions_.provenance = trace::Provenance::simulated;
  definitions_.resolution = Duration{1};
  definitions_.timed = true;
  definitions_.repeat = {};
  definitions_.simulated_on = {platform.name, platform.text, platform.overrides, options_.model};
}

trace::Summary Simulation::replay(trace::Source& source, trace::Sink* sink, bool is_written) {
  Hardware hardware(platform_, layout_.cluster, find_model(options_.model), options_.exact ? 0 : tolerance);
  if (is_written) prepare_map(hardware);
  Transports transports(hardware);
  Job job(hardware, transports, layout_.allocation, source, definitions_, sink, options_.live_wildcards);
  try {
    Job::run_together(std::array{&job});
  } catch (const std::bad_alloc&) {
    const bool has_alltoall = job.library().collectives.has_run(trace::Collective::alltoall);
    throw OutOfMemory(
        "simulating {} ranks ran out of memory, which goes to the ranks and to the messages in flight; {}use "
        "fewer ranks or a larger machine",
        definitions_.ranks,
        has_alltoall ? "have the alltoall send in turn, with --set mpi.algorithms.alltoall=pairwise, or "
                     : "");
  }
  if (const std::string blocked = job.deadlock(); !blocked.empty()) {
    throw Deadlock(fmt::format("{}the replay cannot finish on {}; these calls wait for ever:{}",
                               definitions_.complete ? "" : "the run ended early, and ", platform_.name,
                               blocked));
  }
  // What is said of this replay stays out of the definitions, which a later replay inherits.
  definitions_.diagnostics = source_.definitions().diagnostics;
  trace::Summary summary = job.finish();
  add_loads(hardware, layout_.allocation, summary, is_written);
  append(summary.diagnostics,
         platform_diagnostics({hardware, job, source_.definitions(), summary, options_}));
  return summary;
}

}  // namespace foresim::sim
