#include "pools/dealer.hpp"

#include <algorithm>
#include <limits>

namespace foresim::pools {

using trace::Action;
using trace::Call;
using trace::Operation;
using trace::Rank;

namespace {

// While they are simulated a pool's messages have this tag, so that its wildcards take no other.
constexpr std::int32_t pool_tag = std::numeric_limits<std::int32_t>::max();

std::vector<Call>::const_iterator first_message(const std::vector<Call>& calls) {
  return std::ranges::find_if(calls, [](const Call& call) { return message_of(call) != nullptr; });
}

void move_gap(Call& from, Call& to) {
  to.work += std::exchange(from.work, {});
  to.sleep += std::exchange(from.sleep, {});
  to.parallel_work += std::exchange(from.parallel_work, {});
  to.traffic += std::exchange(from.traffic, {});
  to.footprint = std::max(to.footprint, std::exchange(from.footprint, {}));
  if (to.profile == 0) to.profile = from.profile;
  from.profile = 0;
}

}  // namespace

class Dealer::DealtCursor final : public trace::Cursor {
 public:
  DealtCursor(Dealer& dealer, Rank rank) : dealer_(dealer), cursor_(dealer.source_.open(rank)), rank_(rank) {}

  bool next(Call& call) override {
    RankState& state = dealer_.ranks_.at(rank_);
    while (true) {
      if (state.in_round && dealer_.next_in_round(rank_, call)) return true;
      const auto [first, end] = next_round(state);
      if (index_ != first) break;
      while (index_ < end && cursor_->next(call)) ++index_;
      state.in_round = true;
    }
    if (!cursor_->next(call)) return false;
    ++index_;
    dealer_.pool_.remove_absorbed(rank_, call);
    move_gap(state.gap, call);
    return true;
  }

 private:
  // The positions of the rank's calls in the next round that it has a part in.
  std::pair<std::uint64_t, std::uint64_t> next_round(RankState& state) const {
    for (; state.round < dealer_.tables_.size(); ++state.round) {
      const Round& round = dealer_.pool_.rounds[state.round];
      if (rank_ == dealer_.pool_.master) return {round.first, round.end};
      const auto& hands = dealer_.tables_[state.round].hands;
      if (const auto hand = hands.find(rank_); hand != hands.end())
        return {hand->second.worker->first, hand->second.worker->end};
    }
    return {std::numeric_limits<std::uint64_t>::max(), 0};
  }

  Dealer& dealer_;
  std::unique_ptr<trace::Cursor> cursor_;
  Rank rank_;
  std::uint64_t index_ = 0;
};

Dealer::Dealer(trace::Source& source, const Pool& pool, trace::Sink* output)
    : source_(source), pool_(pool), output_(output) {
  ranks_[pool.master];
  for (const Round& round : pool.rounds) {
    Table& table = tables_.emplace_back();
    for (const Worker& worker : round.workers) {
      ranks_[worker.rank];
      Hand& hand = table.hands[worker.rank] = {&worker};
      for (const Turn& turn : worker.opening) hand.to_collect.push_back(&turn);
      hand.to_work = hand.to_collect;
      table.out += worker.opening.size();
    }
  }
}

std::unique_ptr<trace::Cursor> Dealer::open(Rank rank) {
  // The simulator opens a rank again only to look ahead for MPI_Init.
  const auto found = ranks_.find(rank);
  if (found == ranks_.end() || std::exchange(found->second.opened, true)) return source_.open(rank);
  return std::make_unique<DealtCursor>(*this, rank);
}

bool Dealer::next_in_round(Rank rank, Call& call) {
  RankState& state = ranks_.at(rank);
  // A rank whose message never came has nothing more to do here.
  const bool is_stuck = state.awaits;
  if (state.ready.empty() && !is_stuck) {
    if (rank == pool_.master) {
      go_on_as_master(state);
    } else {
      go_on_as_worker(rank, state);
    }
  }
  if (state.ready.empty()) {
    ++state.round;
    state.in_round = state.awaits = false;
    return false;
  }
  const bool keeps_tag = state.ready.front().keeps_tag;
  call = std::move(state.ready.front().call);
  state.ready.pop_front();
  Operation* message = message_of(call);
  if (message == nullptr || keeps_tag) return true;
  state.own_tag = std::exchange(message->tag, pool_tag);
  if (message->peer != trace::any_rank)
    message->flags &= ~(trace::Flag::asked_any_source | trace::Flag::asked_any_tag);
  return true;
}

// In a receive like the first of these calls, before it is known whose turn comes.
void Dealer::await(RankState& state, const std::vector<Call>& like) {
  const Call& recorded = *first_message(like);
  Call call{.function = recorded.function,
            .site = recorded.site,
            .path = recorded.path,
            .operations = recorded.operations};
  move_gap(state.gap, call);
  state.ready.push_back({std::move(call)});
  state.awaits = true;
}

// All but their first message, which has been received.
void Dealer::add_rest(RankState& state, const std::vector<Call>& calls, Rank peer) {
  const auto received = first_message(calls);
  for (auto each = calls.begin(); each != calls.end(); ++each) {
    Call call = *each;
    if (each == received || (each < received && call.operations.empty())) {
      // Polls and probes go with it; the time between polls was waiting.
      move_gap(call, state.gap);
      continue;
    }
    if (Operation* message = message_of(call)) message->peer = peer;
    state.ready.push_back({std::move(call)});
  }
}

void Dealer::go_on_as_master(RankState& state) {
  const Round& round = pool_.rounds[state.round];
  Table& table = tables_[state.round];
  serve_the_idle(state);
  if (!state.ready.empty()) return;
  if (table.out > 0) {
    await(state, round.tasks.front().collecting);
    Operation& receive = state.ready.back().call.operations.front();
    receive.peer = trace::any_rank;
    receive.flags = trace::Flag::asked_any_source;
  } else if (!std::exchange(table.is_over, true)) {
    for (const Call& call : round.afterwards) state.ready.push_back({call, true});
  }
}

void Dealer::serve_the_idle(RankState& state) {
  const Round& round = pool_.rounds[state.round];
  Table& table = tables_[state.round];
  for (; !table.idle.empty(); table.idle.pop_front()) {
    Hand& hand = table.hands.at(table.idle.front());
    if (hand.stopped) continue;
    const bool has_task = table.next_task < round.tasks.size();
    const Turn& turn = has_task ? round.tasks[table.next_task] : hand.worker->stop;
    if (turn.after_all_others && table.out > 0) return;
    for (const Call& call : turn.serving) {
      if (Operation* message = message_of(state.ready.emplace_back(Ready{call}).call))
        message->peer = hand.worker->rank;
    }
    hand.to_work.push_back(&turn);
    hand.stopped = !has_task;
    if (!has_task) continue;
    hand.to_collect.push_back(&turn);
    ++table.next_task;
    ++table.out;
  }
}

void Dealer::go_on_as_worker(Rank rank, RankState& state) {
  Hand& hand = tables_[state.round].hands.at(rank);
  const std::vector<Turn>& opening = hand.worker->opening;
  const auto is_next = [&](const Turn& turn) {
    return !hand.to_work.empty() && hand.to_work.front() == &turn;
  };
  if (std::ranges::any_of(opening, is_next)) {
    for (const Call& call : hand.to_work.front()->working) {
      const Operation* message = message_of(call);
      state.ready.push_back({call, message != nullptr && message->action == Action::receive});
    }
    hand.to_work.pop_front();
  } else if (!hand.stopped || !hand.to_work.empty()) {
    await(state, hand.worker->stop.working);
  }
}

const Turn* Dealer::turn_of_message(Rank rank, const Operation& received) {
  Table& table = tables_[ranks_.at(rank).round];
  const bool is_master = rank == pool_.master;
  Hand& hand = table.hands.at(is_master ? received.peer : rank);
  std::deque<const Turn*>& turns = is_master ? hand.to_collect : hand.to_work;
  const Turn* turn = turns.front();
  turns.pop_front();
  if (is_master) {
    --table.out;
    table.idle.push_back(received.peer);
  }
  return turn;
}

void Dealer::append(Rank rank, const Call& call) {
  const auto found = ranks_.find(rank);
  if (found == ranks_.end() || !found->second.own_tag) {
    if (output_ != nullptr) output_->append(rank, call);
    return;
  }
  RankState& state = found->second;
  Call shown = call;
  Operation& message = shown.operations.front();
  message.tag = std::exchange(state.own_tag, std::nullopt).value_or(0);
  if (state.awaits && !call.unfinished) {
    state.awaits = false;
    const Turn& turn = *turn_of_message(rank, message);
    const std::vector<Call>& calls = rank == pool_.master ? turn.collecting : turn.working;
    const Operation& recorded = first_message(calls)->operations.front();
    message.tag = recorded.tag;
    message.bytes = recorded.bytes;
    add_rest(state, calls, message.peer);
  }
  if (output_ != nullptr) output_->append(rank, shown);
}

}  // namespace foresim::pools
