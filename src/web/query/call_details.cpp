#include "web/query/call_details.hpp"

#include <absl/container/flat_hash_set.h>

#include <map>

namespace foresim::web {
namespace {

constexpr std::size_t listed_messages = 64;
// How many calls are read in all, in search of the other ends of one call's messages.
constexpr std::uint64_t searched_calls = 4'000'000;

std::uint64_t count_calls(const IndexedRun& run, trace::Rank rank) {
  Walk walk(run);
  for (walk.open(run.of_rank(rank).end - 1); walk.next();) {
  }
  return walk.id().index + 1;
}

template <typename Found>
std::optional<CallDetails> read_from(const Survey& survey, StretchId stretch, Found found) {
  const IndexedRun& run = survey.run();
  const trace::Rank rank = run.place(stretch).rank;
  const std::uint64_t calls = count_calls(run, rank);
  RequestBook requests;
  RegionFollower regions(survey);
  Walk walk(run);
  std::vector<ShownOperation> operations;
  for (walk.open(stretch); walk.next_of_rank();) {
    const Regions& open = regions.reach(walk);
    operations.clear();
    for (const trace::Operation& operation : walk.call().operations)
      operations.push_back(requests.show(operation, walk.id().index));
    if (!found(walk, calls)) continue;
    CallDetails details{walk.id(), walk.call(), walk.begin(), walk.pieces(), calls, open, operations};
    for (const trace::Operation& operation : walk.call().operations) {
      if (receives_a_message(operation) && details.messages.size() < listed_messages)
        details.messages.push_back(walk.message(operation));
    }
    return details;
  }
  return std::nullopt;
}

// Reads until `found`, from far enough before this stretch to have met the starts of that call's requests.
template <typename Found>
std::optional<CallDetails> read_up_to(const Survey& survey, StretchId stretch, Found found) {
  constexpr StretchId furthest = 256;
  const StretchId earlier = stretch - survey.run().of_rank(survey.run().place(stretch).rank).first;
  const auto lacks_start = [](const ShownOperation& shown) {
    return shown.operation.action == trace::Action::complete && !shown.start;
  };
  for (StretchId back = 1;; back *= 4) {
    std::optional<CallDetails> details = read_from(survey, stretch - std::min(back, earlier), found);
    if (!details || back >= std::min(earlier, furthest) ||
        std::ranges::none_of(details->operations, lacks_start))
      return details;
  }
}

class Matcher {
 public:
  Matcher(const IndexedRun& run, CallDetails& details) : run_(run), details_(details) {}

  void match() {
    std::map<std::pair<std::uint64_t, trace::Rank>, std::size_t> sends;  // by their call and peer
    absl::flat_hash_set<trace::RequestId> posted;
    for (const auto& [operation, start] : details_.operations) {
      if (sends.size() + posted.size() >= listed_messages) break;
      if (sends_a_message(operation)) {
        ++sends[{details_.id.index, operation.peer}];
      } else if (operation.action == trace::Action::receive && operation.request != trace::no_request) {
        posted.insert(operation.request);
      } else if (start && start->action == trace::Action::send && operation.peer >= 0) {
        ++sends[{start->call, operation.peer}];
      }
    }
    allowance_ = searched_calls / (sends.size() + 1);
    if (!posted.empty()) find_completions(posted);
    for (const auto& [send, count] : sends) find_receives({details_.id.rank, send.first}, send.second, count);
  }

 private:
  // Calls `visit` on the operations from this stretch on, until it returns true.
  template <typename Visit>
  void search(StretchId stretch, Visit visit) const {
    Walk walk(run_);
    walk.open(stretch);
    for (std::uint64_t read = 0; read < allowance_ && walk.next_of_rank(); ++read) {
      for (const trace::Operation& operation : walk.call().operations) {
        if (visit(walk, operation)) return;
      }
    }
  }

  void find_completions(absl::flat_hash_set<trace::RequestId>& posted) {
    search(run_.holding_call(details_.id.rank, details_.id.index),
           [&](const Walk& walk, const trace::Operation& operation) {
             if (operation.action == trace::Action::complete && posted.erase(operation.request) > 0 &&
                 receives_a_message(operation))
               details_.messages.push_back(walk.message(operation));
             return posted.empty();
           });
  }

  void find_receives(CallId send, trace::Rank peer, std::size_t count) {
    const double earliest = run_.span(run_.holding_call(send.rank, send.index)).from;
    const StretchRange later = run_.touching(peer, {earliest, HUGE_VAL});
    if (later.empty()) return;
    search(later.first, [&](const Walk& walk, const trace::Operation& operation) {
      if (!receives_a_message(operation) || walk.message(operation).sender != send) return false;
      details_.messages.push_back(walk.message(operation));
      return --count == 0;
    });
  }

  const IndexedRun& run_;
  CallDetails& details_;
  std::uint64_t allowance_ = 0;
};

}  // namespace

std::optional<CallDetails> find_call(const Survey& survey, CallId id, Matching matching) {
  if (survey.run().of_rank(id.rank).empty()) return std::nullopt;
  auto details = read_up_to(survey, survey.run().holding_call(id.rank, id.index),
                            [&](const Walk& walk, std::uint64_t) { return walk.id() == id; });
  if (details && matching == Matching::wanted) Matcher(survey.run(), *details).match();
  return details;
}

std::optional<CallDetails> find_call_at(const Survey& survey, trace::Rank rank, double time) {
  const StretchRange all = survey.run().of_rank(rank);
  if (all.empty()) return std::nullopt;
  const StretchId stretch = std::min(survey.run().touching(rank, {time, time}).first, all.end - 1);
  return read_up_to(survey, stretch, [&](const Walk& walk, std::uint64_t calls) {
    return walk.end() > time || walk.id().index + 1 == calls;
  });
}

}  // namespace foresim::web
