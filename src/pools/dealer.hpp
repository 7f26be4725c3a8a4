// Deals a pool's tasks out again while it is simulated: each goes to the worker whose result reaches the
// master first. It stands on both sides of the simulator, as its source and its sink, and relies on each call
// being handed on before its rank's next one is read.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>

#include "pools/pool.hpp"

namespace foresim::pools {

class Dealer final : public trace::Source, public trace::Sink {
 public:
  // It serves one simulation. All three must outlive it, and `output` may be null.
  Dealer(trace::Source& source, const Pool& pool, trace::Sink* output);

  const trace::Definitions& definitions() const override { return source_.definitions(); }
  std::unique_ptr<trace::Cursor> open(trace::Rank rank) override;
  void append(trace::Rank rank, const trace::Call& call) override;

 private:
  class DealtCursor;

  struct Hand {  // what a worker holds
    const Worker* worker = nullptr;
    std::deque<const Turn*> to_work;
    std::deque<const Turn*> to_collect;
    bool stopped = false;
  };

  struct Table {  // a round while it is dealt
    absl::flat_hash_map<trace::Rank, Hand> hands;
    std::deque<trace::Rank> idle;
    std::size_t next_task = 0;
    std::size_t out = 0;  // turns whose results have not come
    bool is_over = false;
  };

  struct Ready {
    trace::Call call;
    bool keeps_tag = false;  // its message's other end lies outside the round
  };

  struct RankState {
    bool opened = false;
    std::size_t round = 0;
    bool in_round = false;
    std::deque<Ready> ready;
    trace::Call gap;  // that stood before the last turn's first message, and comes before the next one's
    // Its last call waits for a message whose sender or task is not yet known.
    bool awaits = false;
    std::optional<std::int32_t> own_tag;  // of its last call's message
  };

  bool next_in_round(trace::Rank rank, trace::Call& call);
  void go_on_as_master(RankState& state);
  void go_on_as_worker(trace::Rank rank, RankState& state);
  void serve_the_idle(RankState& state);
  static void await(RankState& state, const std::vector<trace::Call>& like);
  static void add_rest(RankState& state, const std::vector<trace::Call>& calls, trace::Rank peer);
  const Turn* turn_of_message(trace::Rank rank, const trace::Operation& received);

  trace::Source& source_;
  const Pool& pool_;
  trace::Sink* output_;
  std::vector<Table> tables_;  // by round
  absl::flat_hash_map<trace::Rank, RankState> ranks_;
};

}  // namespace foresim::pools
