#include "sim/job/job.hpp"

#include <fmt/core.h>

#include "units/format.hpp"

namespace foresim::sim {

static_assert(Engine::horizon == trace::max_time);

Job::Job(Hardware& hardware, Transports& transports, const platform::Allocation& allocation,
         trace::Source& source, const trace::Definitions& simulated, trace::Sink* output, bool live_wildcards)
    : hardware_(hardware),
      transports_(transports),
      allocation_(allocation),
      definitions_(simulated),
      library_(hardware, transports, allocation, simulated),
      tally_(simulated, output),
      replay_(library_, source, tally_, live_wildcards) {}

void Job::run_together(std::span<Job* const> jobs) {
  for (Job* job : jobs) job->replay_.start();
  for (bool moves = !jobs.empty(); moves;) {
    jobs.front()->hardware_.engine.run();
    moves = false;
    for (Job* job : jobs) moves = job->replay_.release_tests() || moves;
  }
}

std::string Job::deadlock() const {
  const std::vector<trace::Rank> blocked = replay_.blocked_ranks();
  if (blocked.empty() || (!definitions_.complete && replay_.ran_out_early())) return "";
  return list_blocked(blocked) + suggest_eager_limit(blocked);
}

std::string Job::list_blocked(const std::vector<trace::Rank>& blocked) const {
  constexpr std::size_t shown = 16;
  std::string text;
  for (std::size_t i = 0; i < std::min(blocked.size(), shown); ++i)
    text += "\n  " + replay_.describe_blocked(blocked[i]);
  if (blocked.size() > shown) text += fmt::format("\n  and {} more ranks", blocked.size() - shown);
  return text;
}

// Empty unless a blocked rank waits for a send that is above its eager limit.
std::string Job::suggest_eager_limit(const std::vector<trace::Rank>& blocked) const {
  const platform::Platform& platform = hardware_.platform;
  for (const trace::Rank rank : blocked) {
    for (const Request& request : replay_.open_requests(rank)) {
      if (request.action != trace::Action::send) continue;
      const bool local = library_.ranks.same_node(rank, request.peer);
      const bool own_limit =
          local && (platform.intranode.eager_limit || platform.intranode.nonblocking_eager_limit);
      Bytes limit = platform.eager_limit(local, true);
      if (request.bytes <= limit) limit = platform.eager_limit(local, false);
      if (request.bytes <= limit) continue;
      return fmt::format(
          "\nA send of more than {} waits for its receive here; if the program relies on eager sends, "
          "try --set {}.eager_limit=unlimited",
          to_text(limit), own_limit ? "intranode" : "mpi");
    }
  }
  return "";
}

trace::Summary Job::finish() {
  for (const trace::Rank rank : replay_.blocked_ranks()) replay_.abandon(rank);
  trace::Summary summary = tally_.summary(library_.messages.unmatched());
  append(summary.diagnostics, oddities(summary));
  return summary;
}

Diagnostics Job::oddities(const trace::Summary& summary) const {
  Diagnostics said;
  const Replay::Counts& counts = replay_.counts();
  if (const std::uint64_t waits = counts.forced_waits + library_.messages.forced_waits(); waits > 0) {
    said.push_back(Diagnostic::warning(
        "forced_order",
        fmt::format("in {} wildcard receives or waits for any request, a rank waited for its recorded match "
                    "while another was ready; a real run on this platform might take another order",
                    waits),
        waits));
  }
  if (counts.released_tests > 0) {
    said.push_back(Diagnostic::warning(
        "released_tests",
        fmt::format(
            "{} tests found a send complete in the recording, and cannot here; the ranks go on without it",
            counts.released_tests),
        counts.released_tests));
  }
  if (counts.unknown_requests > 0) {
    said.push_back(
        Diagnostic::warning("unknown_requests",
                            fmt::format("{} waits name a request that no call started, and return at once",
                                        counts.unknown_requests),
                            counts.unknown_requests));
  }
  if (const double share = summary.share_of(transports_.time_connecting()); share > 0.25) {
    said.push_back(Diagnostic::info(
        "first_connections",
        fmt::format(
            "for {:.0f}% of this short run some rank waits for a first connection; see mpi.listen_interval",
            100 * std::min(share, 1.0))));
  }
  return said;
}

}  // namespace foresim::sim
