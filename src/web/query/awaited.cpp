#include "web/query/awaited.hpp"

#include <absl/container/flat_hash_map.h>

#include <map>
#include <set>

#include "web/query/call_details.hpp"

namespace foresim::web {
namespace {

// How many calls are read in all, in search of one call's receivers.
constexpr std::uint64_t calls_for_receivers = 4'000'000;

// Adds when `peer` posted its receives for these calls of the sender's.
void find_receivers(const IndexedRun& run, trace::Rank sender, std::multiset<std::uint64_t> sends,
                    trace::Rank peer, Interval waiting, std::uint64_t allowance,
                    std::vector<Awaited>& awaited) {
  const StretchRange later = run.touching(peer, {waiting.from, HUGE_VAL});
  if (later.empty()) return;
  absl::flat_hash_map<trace::RequestId, double> posted;  // during the waiting
  Walk walk(run);
  for (walk.open(later.first); !sends.empty() && allowance-- > 0 && walk.next_of_rank();) {
    const bool meanwhile = walk.start() > waiting.from && walk.start() <= waiting.to;
    if (walk.start() > waiting.to && posted.empty()) return;
    for (const trace::Operation& operation : walk.call().operations) {
      if (operation.action == trace::Action::receive && operation.request != trace::no_request) {
        if (meanwhile) posted[operation.request] = walk.start();
        continue;
      }
      std::optional<double> begun;
      if (operation.action == trace::Action::receive && meanwhile) begun = walk.start();
      if (operation.action == trace::Action::complete) {
        if (const auto post = posted.extract(operation.request)) begun = post.mapped();
      }
      if (operation.action == trace::Action::probe || !receives_a_message(operation) ||
          operation.peer != sender || !sends.extract(operation.sent.call))
        continue;
      if (begun) awaited.push_back({peer, false, *begun});
    }
  }
}

}  // namespace

std::vector<Awaited> find_awaited(const Survey& survey, CallId id) {
  const std::optional<CallDetails> details = find_call(survey, id, Matching::skipped);
  if (!details) return {};
  const IndexedRun& run = survey.run();
  const double start = run.time(details->call.start);
  const Interval waiting{start, run.time(details->call.start + details->pieces[pieces_of_gap].length)};
  std::vector<Awaited> awaited;
  std::map<trace::Rank, std::multiset<std::uint64_t>> sends;  // their calls, by peer
  for (const auto& [operation, request] : details->operations) {
    if (receives_a_message(operation)) {
      if (const double sent = run.time(operation.sent.start); sent > start)
        awaited.push_back({operation.peer, true, sent});
    } else if (sends_a_message(operation) && operation.request == trace::no_request) {
      sends[operation.peer].insert(id.index);
    } else if (operation.action == trace::Action::complete && request &&
               request->action == trace::Action::send && operation.peer >= 0) {
      sends[operation.peer].insert(request->call);
    }
  }
  for (const auto& [peer, calls] : sends)
    find_receivers(run, id.rank, calls, peer, waiting, calls_for_receivers / sends.size() + 1, awaited);
  return awaited;
}

}  // namespace foresim::web
