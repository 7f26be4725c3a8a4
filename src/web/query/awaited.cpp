#include "web/query/awaited.hpp"

#include <absl/container/flat_hash_map.h>

#include <map>
#include <set>

#include "web/query/call_details.hpp"

namespace foresim::web {
namespace {

// How many calls are read in all, in search of one call's receivers.
constexpr std::uint64_t calls_for_receivers = 4'000'000;

// The receives that a rank posts during some time.
class PostedReceives {
 public:
  explicit PostedReceives(Interval time) : time_(time) {}

  bool are_over(const Walk& walk) const { return walk.start() > time_.to && open_.empty(); }

  // Takes the rank's operations in order. For one that ends such a receive, gives when that was posted.
  std::optional<double> note(const Walk& walk, const trace::Operation& operation) {
    if (operation.action == trace::Action::complete) {
      const auto post = open_.extract(operation.request);
      return post ? std::optional(post.mapped()) : std::nullopt;
    }
    if (operation.action != trace::Action::receive || walk.start() <= time_.from || walk.start() > time_.to)
      return std::nullopt;
    if (operation.request == trace::no_request) return walk.start();
    open_[operation.request] = walk.start();
    return std::nullopt;
  }

 private:
  Interval time_;
  absl::flat_hash_map<trace::RequestId, double> open_;
};

// Adds when `peer` posted its receives for these calls of the sender's.
void find_receivers(const IndexedRun& run, trace::Rank sender, std::multiset<std::uint64_t> sends,
                    trace::Rank peer, Interval waiting, std::uint64_t allowance,
                    std::vector<Awaited>& awaited) {
  const StretchRange later = run.touching(peer, {waiting.from, HUGE_VAL});
  if (later.empty()) return;
  PostedReceives posted(waiting);
  Walk walk(run);
  walk.open(later.first);
  while (!sends.empty() && allowance-- > 0 && walk.next_of_rank() && !posted.are_over(walk)) {
    for (const trace::Operation& operation : walk.call().operations) {
      const std::optional<double> begun = posted.note(walk, operation);
      const bool is_ours = operation.action != trace::Action::probe && receives_a_message(operation) &&
                           operation.peer == sender && sends.extract(operation.sent.call);
      if (is_ours && begun) awaited.push_back({peer, false, *begun});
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
