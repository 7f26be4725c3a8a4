#include "pools/pool.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>
#include <span>

#include "errors/memory.hpp"
#include "pools/plain_calls.hpp"

namespace foresim::pools {

using trace::Action;
using trace::Call;
using trace::Operation;
using trace::Rank;

namespace {

using Calls = std::vector<PlainCall>;

bool is(const PlainCall& plain, Action action) {
  const Operation* message = message_of(plain.call);
  return message != nullptr && message->action == action;
}

// The rank to which one in the middle sends most of its first messages.
std::optional<Rank> likely_master(trace::Source& source) {
  constexpr int calls_read = 50000;
  constexpr int sends_read = 1000;
  const Rank ranks = source.definitions().ranks;
  std::map<Rank, int> sends;
  int all = 0;
  const auto cursor = source.open(ranks / 2);
  Call call;
  for (int read = 0; read < calls_read && all < sends_read && cursor->next(call); ++read) {
    for (const Operation& operation : call.operations) {
      if (operation.action != Action::send || operation.peer < 0) continue;
      ++sends[operation.peer];
      ++all;
    }
  }
  for (const auto& [peer, count] : sends) {
    if (2 * count > all && peer != ranks / 2) return peer;
  }
  return std::nullopt;
}

// Whether it mostly answers the very rank that it has just heard from, by chance, and not always the same
// one.
bool answers_whoever_asks(trace::Source& source, Rank master) {
  std::uint64_t answered = 0;
  std::uint64_t passed_over = 0;
  Rank asking = trace::no_rank;
  Rank first_answered = trace::no_rank;
  bool has_several = false;
  bool has_choice = false;
  Call call;
  for (const auto cursor = source.open(master); !has_choice && cursor->next(call);) {
    has_choice = std::ranges::any_of(call.operations, [](const Operation& operation) {
      return operation.has(trace::Flag::asked_any_source) || operation.action == Action::candidate;
    });
  }
  PlainCall plain;
  for (PlainCalls calls(source, master); has_choice && calls.next(plain);) {
    const Operation* message = message_of(plain.call);
    if (plain.any_worker) asking = message->peer;
    if (plain.meets_others) asking = trace::no_rank;
    if (!is(plain, Action::send) || asking == trace::no_rank) continue;
    ++(message->peer == asking ? answered : passed_over);
    if (first_answered == trace::no_rank) first_answered = asking;
    has_several = has_several || asking != first_answered;
    asking = trace::no_rank;
  }
  return has_several && answered > passed_over;
}

Calls read_all(trace::Source& source, Rank rank) {
  constexpr std::size_t batch = 1U << 18U;
  Calls all;
  PlainCall plain;
  for (PlainCalls calls(source, rank); calls.next(plain);) {
    if (all.size() % batch == batch - 1) require_free_memory(3 * all.size() * sizeof(PlainCall));
    all.push_back(std::move(plain));
  }
  return all;
}

Duration work_of(std::span<const Call> calls) {
  Duration work{};
  for (const Call& call : calls) work += call.work + call.sleep;
  return work;
}

// The calls of one worker, and where its messages with the master lie among them.
struct WorkerCalls {
  Calls calls;
  std::vector<std::size_t> sends;
  std::vector<std::size_t> receives;
  // How many of each the master has come to, by its own calls.
  std::size_t sends_heard = 0;
  std::size_t receives_served = 0;
};

class Recogniser {
 public:
  Recogniser(trace::Source& source, Rank master)
      : source_(source), calls_(read_all(source, master)), pool_{.master = master} {
    pool_.absorbed_requests.resize(source.definitions().ranks);
  }

  std::optional<Pool> pool() {
    for (std::size_t at = 0; at < calls_.size();) {
      std::size_t end = at;
      while (calls_[at].any_worker && end < calls_.size() && !calls_[end].meets_others) ++end;
      while (end > at && message_of(calls_[end - 1].call) == nullptr) --end;
      if (end > at) try_round(at, end);
      for (end = std::max(end, at + 1); at < end; ++at) {
        const Operation* message = message_of(calls_[at].call);
        if (message == nullptr) continue;
        WorkerCalls& worker = calls_of(message->peer);
        ++(message->action == Action::send ? worker.receives_served : worker.sends_heard);
      }
    }
    if (pool_.rounds.empty()) return std::nullopt;
    for (auto& requests : pool_.absorbed_requests) std::ranges::sort(requests);
    return std::move(pool_);
  }

 private:
  // A turn while it is put together.
  struct Draft {
    Turn turn;
    std::size_t first = 0;  // among the worker's calls
    std::size_t end = 0;
    std::size_t to_serve = 0;  // messages that the master has yet to send and to receive
    std::size_t to_collect = 0;
    bool opening = false;
  };

  struct Drafts {
    std::vector<Draft> turns;  // the last is the stop
    std::size_t serving = 0;
    std::size_t collecting = 0;
  };

  WorkerCalls& calls_of(Rank rank) {
    const auto [entry, added] = workers_.try_emplace(rank);
    WorkerCalls& worker = entry->second;
    if (!added) return worker;
    worker.calls = read_all(source_, rank);
    for (std::size_t at = 0; at < worker.calls.size(); ++at) {
      const Operation* message = message_of(worker.calls[at].call);
      if (message != nullptr && message->peer == pool_.master)
        (message->action == Action::send ? worker.sends : worker.receives).push_back(at);
    }
    return worker;
  }

  // Returns whether its turn is served wholly before the round, or wholly in it.
  static bool add_receive(std::vector<Draft>& turns, bool was_served) {
    if (turns.back().to_collect > 0) turns.push_back({.first = turns.back().end});
    if (turns.back().opening && !was_served) return false;
    turns.back().opening = was_served;
    turns.back().to_serve += was_served ? 0 : 1;
    return true;
  }

  // From the first send that the master hears in the round to the last message that it serves. Empty if the
  // worker does anything with other ranks there, or is never told to stop.
  std::vector<Draft> turns_of(Rank rank, std::size_t served) {
    const WorkerCalls& worker = calls_of(rank);
    const std::size_t last_receive = worker.receives_served + served - 1;
    if (served == 0 || worker.sends_heard >= worker.sends.size() || last_receive >= worker.receives.size())
      return {};
    const std::size_t first = worker.sends[worker.sends_heard];
    const std::size_t end = worker.receives[last_receive] + 1;
    if (first >= end || worker.receives[worker.receives_served] < first) return {};
    std::vector<Draft> turns{{.first = first, .opening = true}};
    for (std::size_t at = first; at < end; ++at) {
      const PlainCall& plain = worker.calls[at];
      const Operation* message = message_of(plain.call);
      if (plain.meets_others || (message != nullptr && message->peer != pool_.master)) return {};
      if (message == nullptr) continue;
      if (message->action == Action::send) {
        ++turns.back().to_collect;
      } else if (!add_receive(turns, at < worker.receives[worker.receives_served])) {
        return {};
      }
      turns.back().end = at + 1;
    }
    for (Draft& draft : turns) {
      for (std::size_t at = draft.first; at < draft.end; ++at)
        draft.turn.working.push_back(worker.calls[at].call);
    }
    return turns;
  }

  // What the master has done so far in a round.
  struct Dealing {
    std::vector<Draft*> order;  // as served
    std::size_t out = 0;        // turns whose results have not come
    std::size_t answers = 0;    // tasks that went to the worker that had just reported
    std::size_t others = 0;
    Rank last_heard = trace::no_rank;

    // Null if its turn was begun before another's.
    Draft* serve(Drafts& worker, Rank rank) {
      while (worker.turns[worker.serving].to_serve == 0) ++worker.serving;
      Draft& draft = worker.turns[worker.serving];
      --draft.to_serve;
      if (!draft.turn.serving.empty()) return order.back() == &draft ? &draft : nullptr;
      order.push_back(&draft);
      draft.turn.after_all_others = out == 0;
      const Rank heard = std::exchange(last_heard, trace::no_rank);
      if (draft.to_collect == 0) return &draft;
      if (heard != trace::no_rank) ++(rank == heard && out > 0 ? answers : others);
      ++out;
      return &draft;
    }

    // Null if the worker has stopped.
    Draft* collect(Drafts& worker, Rank rank) {
      Draft& draft = worker.turns[worker.collecting];
      if (draft.to_collect == 0) return nullptr;
      if (--draft.to_collect > 0) return &draft;
      ++worker.collecting;
      --out;
      last_heard = rank;
      return &draft;
    }
  };

  // Hands each of the master's calls to its turn. Returns the turns in the order served, or none if the
  // master does not serve those that ask.
  static std::optional<std::vector<Draft*>> share_out(std::span<const PlainCall> calls,
                                                      std::map<Rank, Drafts>& drafts,
                                                      std::vector<Call>& afterwards) {
    Dealing dealing;
    std::vector<Call> pending;
    for (const auto& [rank, of_worker] : drafts)
      dealing.out += std::ranges::count(of_worker.turns, true, &Draft::opening);
    for (const PlainCall& plain : calls) {
      pending.push_back(plain.call);
      const Operation* message = message_of(plain.call);
      if (message == nullptr) continue;
      std::vector<Call>* into = &afterwards;
      if (message->action == Action::send) {
        Draft* served = dealing.serve(drafts[message->peer], message->peer);
        if (served == nullptr) return std::nullopt;
        into = &served->turn.serving;
      } else if (Draft* collected = dealing.collect(drafts[message->peer], message->peer)) {
        into = &collected->turn.collecting;
      }
      into->insert(into->end(), pending.begin(), pending.end());
      pending.clear();
    }
    // Up to a tenth may begin a new batch, after all results of the last.
    if (dealing.out > 0 || dealing.answers == 0 || 10 * dealing.others > dealing.answers) return std::nullopt;
    return dealing.order;
  }

  // A server also answers whoever asks, but its clients have work of their own, and as much of it each.
  bool deals_out_work(const std::map<Rank, Drafts>& drafts, std::span<Draft* const> order) {
    const auto is_stop = [](const Draft* draft) { return draft->turn.collecting.empty(); };
    const auto first_stop = std::ranges::find_if(order, is_stop);
    if (first_stop == order.begin() || !std::all_of(first_stop, order.end(), is_stop)) return false;
    const Operation& task = *message_of(order.front()->turn.serving.back());
    const Operation& stop = *message_of(order.back()->turn.serving.back());
    if (task.tag != stop.tag) return true;
    Duration of_tasks{};
    for (const Draft* draft : order) of_tasks += work_of(draft->turn.working);
    const Duration usual = of_tasks / (first_stop - order.begin());
    const auto is_like_a_task = [&](const Call& call) {
      return 2 * (call.work + call.sleep) > usual && call.work + call.sleep < 2 * usual;
    };
    std::size_t clients = 0;
    for (const auto& [rank, worker] : drafts) {
      if (worker.turns.size() != drafts.begin()->second.turns.size()) return true;
      const WorkerCalls& own = calls_of(rank);
      const std::size_t end = worker.turns.back().end;
      // One that was sent its first task has as many results as tasks, which no client has.
      const bool works_first = own.receives_served <= own.sends_heard &&
                               is_like_a_task(own.calls[worker.turns.front().first].call);
      clients += works_first || (end < own.calls.size() && is_like_a_task(own.calls[end].call)) ? 1 : 0;
    }
    return 2 * clients < drafts.size();
  }

  void absorb(Rank rank, std::span<const PlainCall> calls) {
    for (const PlainCall& plain : calls) {
      if (plain.request != trace::no_request) pool_.absorbed_requests[rank].push_back(plain.request);
    }
  }

  // A call that was split lies wholly inside a round, or wholly outside.
  static bool cuts_a_call(const Calls& calls, std::size_t first, std::size_t end) {
    return (first > 0 && calls[first - 1].index == calls[first].index) ||
           (end < calls.size() && calls[end].index == calls[end - 1].index);
  }

  void try_round(std::size_t first, std::size_t end) {
    const std::span<const PlainCall> calls = std::span(calls_).subspan(first, end - first);
    std::map<Rank, std::size_t> served;
    for (const PlainCall& plain : calls) {
      if (const Operation* message = message_of(plain.call)) {
        if (message->communicator != message_of(calls.front().call)->communicator) return;
        served[message->peer] += message->action == Action::send ? 1 : 0;
      }
    }
    std::map<Rank, Drafts> drafts;
    for (const auto& [rank, count] : served) {
      const std::vector<Draft>& turns = drafts[rank].turns = turns_of(rank, count);
      if (turns.size() < 2 || cuts_a_call(calls_of(rank).calls, turns.front().first, turns.back().end))
        return;
    }
    Round round{.first = calls.front().index, .end = calls.back().index + 1};
    const auto order = share_out(calls, drafts, round.afterwards);
    if (drafts.size() < 2 || cuts_a_call(calls_, first, end) || !order || !deals_out_work(drafts, *order))
      return;

    for (auto& [rank, of_worker] : drafts) {
      const Calls& own = calls_of(rank).calls;
      std::vector<Draft>& turns = of_worker.turns;
      absorb(rank, std::span(own).subspan(turns.front().first, turns.back().end - turns.front().first));
      Worker& worker = round.workers.emplace_back(
          Worker{rank, own[turns.front().first].index, own[turns.back().end - 1].index + 1});
      for (Draft& draft : turns) {
        if (draft.opening) worker.opening.push_back(draft.turn);
      }
      worker.stop = turns.back().turn;
      worker.asks_first = calls_of(rank).receives_served <= calls_of(rank).sends_heard;
    }
    for (Draft* draft : *order) {
      if (!draft->turn.collecting.empty()) round.tasks.push_back(std::move(draft->turn));
    }
    absorb(pool_.master, calls);
    pool_.rounds.push_back(std::move(round));
  }

  trace::Source& source_;
  Calls calls_;  // the master's
  std::map<Rank, WorkerCalls> workers_;
  Pool pool_;
};

}  // namespace

const Operation* message_of(const Call& call) {
  const bool has_one =
      call.operations.size() == 1 && call.operations.front().family() == trace::Family::message;
  return has_one ? &call.operations.front() : nullptr;
}

Operation* message_of(Call& call) {
  return message_of(std::as_const(call)) != nullptr ? &call.operations.front() : nullptr;
}

std::size_t count_opening_tasks(const Worker& worker) {
  return worker.opening.size() - (worker.asks_first ? 1 : 0);
}

std::size_t count_tasks(const Round& round) {
  std::size_t tasks = round.tasks.size();
  for (const Worker& worker : round.workers) tasks += count_opening_tasks(worker);
  return tasks;
}

void Pool::remove_absorbed(Rank rank, Call& call) const {
  std::erase_if(call.operations, [&](const Operation& operation) {
    return std::ranges::binary_search(absorbed_requests[rank], operation.request);
  });
}

std::optional<Pool> find_pool(trace::Source& source) {
  const trace::Definitions& definitions = source.definitions();
  if (definitions.ranks < 3 || !definitions.complete || !definitions.repeat.calls.empty())
    return std::nullopt;
  const std::optional<Rank> master = likely_master(source);
  if (!master || !answers_whoever_asks(source, *master)) return std::nullopt;
  return Recogniser(source, *master).pool();
}

}  // namespace foresim::pools
