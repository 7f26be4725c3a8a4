// When a rank's MPI library can act. With a progress thread or an adapter that does the work, that is at
// any time; otherwise only while a call waits or polls. Computing then hides no handshake, and a rank that
// comes late to an exchange announces its own message before it reads its partner's announcement.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <vector>

#include "platform/platform.hpp"
#include "sim/kernel/engine.hpp"
#include "trace/call.hpp"

namespace foresim::sim {

class ProgressEngine {
 public:
  ProgressEngine(Engine& engine, const platform::Mpi& mpi, trace::Rank ranks)
      : engine_(engine), states_(mpi.progress == platform::ProgressMode::in_calls ? ranks : 0) {}

  bool is_in_background() const { return states_.empty(); }

  // If the rank cannot act now, keeps `retry` to raise when it can, and returns true.
  bool postpones(trace::Rank rank, Signal retry) {
    if (states_.empty() || states_[rank].polls()) return false;
    postpone(rank, retry);
    return true;
  }

  void stop_polling(trace::Rank rank) {
    if (!states_.empty()) states_[rank].outside_mpi = true;
  }

  void start_polling(trace::Rank rank) {
    if (states_.empty()) return;
    states_[rank].outside_mpi = false;
    catch_up(rank);
  }

  // Nor does a rank poll while a collective copies or sums.
  void begin_local_work(trace::Rank rank) {
    if (!states_.empty()) ++states_[rank].working;
  }

  void end_local_work(trace::Rank rank) {
    if (states_.empty()) return;
    --states_[rank].working;
    catch_up(rank);
  }

 private:
  struct State {
    std::uint32_t working : 30 = 0;
    bool has_postponed : 1 = false;
    bool outside_mpi : 1 = false;

    bool polls() const { return !outside_mpi && working == 0; }
  };

  [[gnu::noinline]] void postpone(trace::Rank rank, Signal retry) {
    states_[rank].has_postponed = true;
    postponed_[rank].push_back(retry);
  }

  void catch_up(trace::Rank rank) {
    if (states_[rank].has_postponed && states_[rank].polls()) retry_postponed(rank);
  }

  [[gnu::noinline]] void retry_postponed(trace::Rank rank) {
    states_[rank].has_postponed = false;
    const auto waiting = postponed_.extract(rank);
    for (const Signal retry : waiting.mapped()) engine_.raise(retry);
  }

  Engine& engine_;
  std::vector<State> states_;
  absl::flat_hash_map<trace::Rank, absl::InlinedVector<Signal, 4>> postponed_;
};

}  // namespace foresim::sim
