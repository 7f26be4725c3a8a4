#include "grow/rehearsal.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "grow/grown_cursor.hpp"

namespace foresim::grow {

using trace::Action;
using trace::Operation;

namespace {

// No library makes a smaller send wait for its receiver.
constexpr Bytes surely_eager{256};

class Rehearsal {
 public:
  Rehearsal(const Plan& plan, Bytes eager_limit)
      : plan_(plan), eager_limit_(eager_limit), ranks_(plan.definitions.ranks) {
    constexpr double most_operations = 2e7;
    const Example& example = plan.learnt.example;
    for (Rank rank = 0; rank < plan.definitions.ranks; ++rank) {
      const Rank model = plan.imitation.model_of(rank);
      const RankCalls& own = example.recording.ranks[model];
      const std::size_t steps = example.steps.count();
      // Later steps hold little that the first do not, and there are as many of those as are cheap.
      const double first_steps = 4.0 * own.first_note[steps > 2 ? example.steps.at(2, model) : own.size()];
      const double share = most_operations / plan.definitions.ranks;
      ranks_[rank].cursor = std::make_unique<GrownCursor>(plan, rank);
      ranks_[rank].operations_left = static_cast<std::int64_t>(std::clamp(first_steps, share / 10, share));
      ready_.push_back(rank);
    }
  }

  // Those of the messages in a circle of waiting ranks. None if there is no such circle.
  std::optional<std::set<Index>> stuck_exchanges() {
    for (; !ready_.empty(); ready_.pop_front()) advance(ready_.front());
    std::vector<Rank> reached_from(ranks_.size(), trace::no_rank);
    for (Rank start = 0; start < std::ssize(ranks_); ++start) {
      Rank rank = start;
      for (; reached_from[rank] == trace::no_rank && !ranks_[rank].awaited.empty();
           rank = wait_of(rank).first)
        reached_from[rank] = start;
      if (reached_from[rank] != start) continue;
      std::set<Index> exchanges;
      for (Rank member = rank, count = 0; member != rank || count == 0;
           member = wait_of(member).first, ++count) {
        if (const std::int32_t tag = wait_of(member).second; tag >= first_tag)
          exchanges.insert((tag - first_tag) / tags_an_exchange);
      }
      return exchanges;
    }
    return std::nullopt;
  }

 private:
  using Channel = std::tuple<Rank, Rank, trace::CommunicatorId, std::int32_t>;

  // The nth send or receive of a channel, or the nth collective of a communicator, whose channel has no
  // ranks.
  struct Turn {
    Channel channel;
    std::uint64_t number = 0;
    bool sends = false;
  };

  struct Posted {
    std::uint64_t sends = 0;  // or collectives that all members have come to
    std::uint64_t receives = 0;
  };

  struct RankState {
    std::unique_ptr<GrownCursor> cursor;
    std::int64_t operations_left = 0;
    std::vector<Turn> awaited;
    absl::flat_hash_map<trace::RequestId, Turn> requests;
    absl::flat_hash_map<trace::CommunicatorId, std::uint64_t> collectives;
    bool is_ready = true;
  };

  void wake(Rank rank) {
    if (!std::exchange(ranks_[rank].is_ready, true)) ready_.push_back(rank);
  }

  template <typename Visit>
  void for_each_member(trace::CommunicatorId communicator, Visit visit) const {
    const std::vector<Rank>& members = plan_.definitions.communicators[communicator].members;
    for (Rank rank = 0; members.empty() && rank < plan_.definitions.ranks; ++rank) visit(rank);
    std::ranges::for_each(members, visit);
  }

  Turn attend(Rank rank, trace::CommunicatorId communicator) {
    const Turn turn{{trace::no_rank, trace::no_rank, communicator, 0},
                    ranks_[rank].collectives[communicator]++};
    std::vector<std::size_t>& arrivals = arrivals_[communicator];
    arrivals.resize(std::max<std::size_t>(arrivals.size(), turn.number + 1));
    if (++arrivals[turn.number] == plan_.definitions.size_of(plan_.definitions.communicators[communicator])) {
      ++posted_[turn.channel].sends;
      for_each_member(communicator, [&](Rank member) { wake(member); });
    }
    return turn;
  }

  std::optional<Turn> start(Rank rank, const Operation& operation) {
    if (operation.action == Action::collective) return attend(rank, operation.communicator);
    if (operation.family() != trace::Family::message && operation.action != Action::probe)
      return std::nullopt;
    const bool sends = operation.action == Action::send;
    const Channel channel{sends ? rank : operation.peer, sends ? operation.peer : rank,
                          operation.communicator, operation.tag};
    Posted& posted = posted_[channel];
    if (operation.action == Action::probe) return Turn{channel, posted.receives};
    wake(operation.peer);
    const Turn turn{channel, sends ? posted.sends++ : posted.receives++, sends};
    const bool is_eager = operation.has(trace::Flag::buffered) ||
                          (operation.bytes <= eager_limit_ && !operation.has(trace::Flag::synchronous));
    return sends && is_eager ? std::nullopt : std::optional(turn);
  }

  bool is_over(const Turn& turn) {
    const Posted& posted = posted_[turn.channel];
    return (turn.sends ? posted.receives : posted.sends) > turn.number;
  }

  void advance(Rank rank) {
    RankState& state = ranks_[rank];
    while (true) {
      while (!state.awaited.empty() && is_over(state.awaited.back())) state.awaited.pop_back();
      if (!state.awaited.empty() || state.operations_left <= 0 || !state.cursor->next(call_)) break;
      state.operations_left -= std::max<std::int64_t>(std::ssize(call_.operations), 1);
      for (const Operation& operation : call_.operations) {
        if (operation.action == Action::complete) {
          if (const auto request = state.requests.extract(operation.request))
            state.awaited.push_back(request.mapped());
        } else if (const std::optional<Turn> turn = start(rank, operation);
                   turn && operation.request != trace::no_request) {
          state.requests[operation.request] = *turn;
        } else if (turn) {
          state.awaited.push_back(*turn);
        }
      }
    }
    state.is_ready = false;
  }

  // For whom a rank waits, and the tag.
  std::pair<Rank, std::int32_t> wait_of(Rank rank) {
    const Turn& turn = ranks_[rank].awaited.back();
    const auto [from, to, communicator, tag] = turn.channel;
    if (from != trace::no_rank) return {turn.sends ? to : from, tag};
    Rank& absent = absent_.try_emplace({communicator, turn.number}, trace::no_rank).first->second;
    if (absent == trace::no_rank) {
      for_each_member(communicator, [&, id = communicator](Rank member) {
        absent = ranks_[member].collectives[id] <= turn.number ? member : absent;
      });
    }
    return {absent, 0};
  }

  const Plan& plan_;
  Bytes eager_limit_;
  std::vector<RankState> ranks_;
  std::deque<Rank> ready_;
  absl::flat_hash_map<Channel, Posted> posted_;
  absl::flat_hash_map<trace::CommunicatorId, std::vector<std::size_t>> arrivals_;  // by collective
  absl::flat_hash_map<std::pair<trace::CommunicatorId, std::uint64_t>, Rank> absent_;
  trace::Call call_;
};

}  // namespace

void rehearse(Plan& plan) {
  const auto exchanges = static_cast<Index>(plan.learnt.example.recording.exchanges.size());
  // If no rule helps, the program itself relies on eager sends, or on collectives that let some ranks go
  // early.
  for (const Bytes eager_limit : {surely_eager, Bytes::max()}) {
    for (bool has_changed = true; has_changed;) {
      const std::optional<std::set<Index>> stuck = Rehearsal(plan, eager_limit).stuck_exchanges();
      if (!stuck) return;
      has_changed = false;
      for (const Index exchange : *stuck)
        has_changed = (exchange < exchanges && plan.wiring.fall_back(exchange)) || has_changed;
    }
    plan.wiring.start_again();
  }
}

}  // namespace foresim::grow
