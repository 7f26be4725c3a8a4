// Collective calls in progress. Each rank's part runs through its algorithm's steps by itself, so that
// blocking and non-blocking calls are the same here.
#pragma once

#include <absl/types/span.h>

#include <memory>
#include <optional>
#include <span>

#include "collectives/node_layout.hpp"
#include "collectives/traced_call.hpp"
#include "sim/job/mpi/moves.hpp"
#include "trace/attendance.hpp"

namespace foresim::sim {

class CollectiveRuns {
 public:
  CollectiveRuns(Engine& engine, const collectives::Policy& policy, const trace::Definitions& definitions,
                 Ranks& ranks, PointToPoint& messages, ProgressEngine& progress, Requests& requests);
  CollectiveRuns(const CollectiveRuns&) = delete;
  CollectiveRuns& operator=(const CollectiveRuns&) = delete;

  // The ticket's signal may be raised from inside the call.
  void start(trace::Rank rank, const trace::Function& function, const trace::Operation& call,
             std::span<const trace::Operation> shares, Ticket ticket);

  bool has_run(trace::Collective collective) const {
    return (kinds_run_ >> static_cast<unsigned>(collective) & 1U) != 0;
  }
  bool has_run_any() const { return kinds_run_ != 0; }

 private:
  // What every step reads comes first, in one cache line.
  struct alignas(64) Run {
    trace::Rank rank = 0;
    std::uint32_t pending = 0;
    std::int32_t tag = 0;  // of its first channel
    std::uint32_t next = 0;
    trace::Rank next_peer = 0;
    std::vector<Move> moves;
    trace::Meeting meeting;
    collectives::Schedule schedule;
    trace::Collective collective{};
    std::uint32_t started = 0;  // runs beside this one that it does not wait for yet
    Slot starter = no_slot;     // of such a run
    Ticket ticket;
    collectives::SizesByRank sizes;
  };

  const collectives::NodeLayout* layout_of(trace::CommunicatorId communicator);
  void list_neighbours(trace::CommunicatorId communicator, std::span<const trace::Operation> shares);
  void check_memory(const Run& run) const;
  bool plan(Run& run);
  void keep_moves(Run& run);
  bool take_step(Slot slot);
  void start_beside(Slot slot, Slot schedule);
  void end_local_work(Slot slot);
  void advance(Slot slot);
  void finish(Slot slot);
  void resume(Slot slot);
  void fetch(Slot slot) const;
  void fetch_if_last(Slot slot) const;
  void message_done(Slot slot);

  Engine& engine_;
  const collectives::Policy& policy_;
  const trace::Definitions& definitions_;
  Ranks& ranks_;
  PointToPoint& messages_;
  ProgressEngine& progress_;
  Requests& requests_;
  Pool<Run> runs_;
  Handler on_advance_;  // for a rank that has not left MPI since the step began
  Handler on_worked_;
  Handler on_resume_;
  Handler on_message_done_;
  trace::Attendance attendance_;
  collectives::Step step_;
  std::vector<Move> planned_;
  Pool<collectives::Schedule> to_start_;
  trace::Positions positions_;
  // By communicator, once it has been used. Those with the same members have one layout, or null.
  std::vector<std::optional<const collectives::NodeLayout*>> layouts_;
  absl::flat_hash_map<absl::Span<const trace::Rank>, std::unique_ptr<collectives::NodeLayout>>
      layouts_by_members_;
  std::uint64_t kinds_run_ = 0;
};

}  // namespace foresim::sim
