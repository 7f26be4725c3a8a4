// Recognises a task pool: a master that answers whichever worker reports first with the next task, until it
// tells each to stop. Which worker did which task is then chance, and no part of the program.
//
// Within a pool every call has at most one message, and no request: a receive stands where it completed, and
// a send that had a request is buffered.
#pragma once

#include <optional>
#include <vector>

#include "trace/stream.hpp"

namespace foresim::pools {

// A worker's receives, its work, and its sends, with the master's calls for them.
struct Turn {
  std::vector<trace::Call> serving;
  std::vector<trace::Call> working;
  std::vector<trace::Call> collecting;
  bool after_all_others = false;  // the master waited for every result before it served this
};

struct Worker {
  trace::Rank rank = 0;
  std::uint64_t first = 0;  // the positions of its calls in the pool
  std::uint64_t end = 0;
  // Those that were served before the master first waited for any worker. They stay with this one.
  std::vector<Turn> opening;
  Turn stop;
  bool asks_first = false;  // its first message asks for a task, and is no result
};

// From the master's first wait for any worker to its last message, with no collective between.
struct Round {
  std::uint64_t first = 0;  // the positions of the master's calls
  std::uint64_t end = 0;
  std::vector<Worker> workers;          // by rising rank
  std::vector<Turn> tasks;              // in the order in which they were served
  std::vector<trace::Call> afterwards;  // the master's, for what workers said once they had stopped
};

struct Pool {
  trace::Rank master = 0;
  std::vector<Round> rounds;
  // By rank, those whose start or end lies in a round. Outside it, operations on them are to be left out.
  std::vector<std::vector<trace::RequestId>> absorbed_requests;

  void remove_absorbed(trace::Rank rank, trace::Call& call) const;
};

// With those that were served before it began. A worker that only asks then has none.
std::size_t count_tasks(const Round& round);
std::size_t count_opening_tasks(const Worker& worker);

// It reads the beginning of one rank, and the rest only if that looks like a worker. A pool is kept in
// memory.
std::optional<Pool> find_pool(trace::Source& source);

// Null if the call has none.
const trace::Operation* message_of(const trace::Call& call);
trace::Operation* message_of(trace::Call& call);

}  // namespace foresim::pools
