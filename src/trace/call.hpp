// The event model. A rank's run is a sequence of calls that do not overlap, each with the computing that
// came before it. What a call did is a list of operations: the simulator reads only those, so a new MPI
// function or a new input format needs nothing new here.
//
// A call's operations start in order. A send, receive or collective without a request, and any file
// operation without one, is over when the call returns. Ranks are always world ranks.
// The numbers of all enumerations are stored in .fsim files: add at the end, never renumber.
#pragma once

#include <cstdint>
#include <vector>

#include "units/quantities.hpp"

namespace foresim::trace {

using Rank = std::int32_t;
using CommunicatorId = std::uint32_t;
// Counts up from 1 within a rank and is never used again; each start of a persistent request has its own.
using RequestId = std::uint64_t;

inline constexpr Rank any_rank = -1;
inline constexpr Rank no_rank = -2;
inline constexpr std::int32_t any_tag = -1;
inline constexpr CommunicatorId world = 0;
inline constexpr RequestId no_request = 0;
// No run is longer, which leaves room to add a few times without overflow.
inline constexpr Duration max_time = std::chrono::days{20};
// The most that one operation can move in a simulation, which leaves room for headers and framing.
inline constexpr Bytes max_bytes{std::uint64_t{1} << 50U};

enum class Action : std::uint8_t {
  // Point to point: peer, tag, communicator, bytes, request. A call on MPI_PROC_NULL has no operation.
  send,
  receive,  // peer and tag are what matched, or any_rank and any_tag when that is not known
  probe,    // returns once such a message can be received; a matched probe adds a receive with a request
  // Waits for `request`. For a receive it has Flag::received, and the message's peer, tag and bytes.
  complete,
  // A request that a Waitany or a test asked about and that did not complete in this call.
  candidate,

  // collective, communicator, peer (the root), bytes, element_size, request. See Collective.
  collective,
  share_out,  // follows a collective whose sizes differ by peer: `bytes` go to `peer`
  share_in,   // likewise: `bytes` come from `peer`

  // One-sided: `communicator` is the window's own, `peer` the target. Transfers may have a request.
  // MPI_Win_fence is a flush of any_rank and then a barrier.
  put,           // MPI_Put, MPI_Accumulate
  get,           // MPI_Get
  fetch,         // `bytes` go out and come back: MPI_Get_accumulate, MPI_Fetch_and_op, MPI_Compare_and_swap
  flush,         // waits for this rank's transfers to `peer`, or to all if that is any_rank
  lock,          // peer or any_rank; shared unless Flag::exclusive
  unlock,        // flushes first
  expose,        // MPI_Win_post, one for each origin
  access,        // MPI_Win_start, one for each target
  end_access,    // MPI_Win_complete, one for each target; flushes first
  end_exposure,  // MPI_Win_wait, one for each origin

  // Files: file, offset, bytes, request. With Flag::collective_io, all of `communicator` take part.
  open,
  close,
  read,
  write,
  sync,

  // A named region of the program: the call's function is its name.
  enter,
  leave,

  unknown  // written by a later version; its call counts as unmodelled
};

// `bytes` is the whole buffer for bcast, reduce, allreduce, scan and exscan, and one rank's block for
// gather, scatter, allgather, alltoall and reduce_scatter_block. The others list their sizes as shares,
// where a share of nothing may be left out:
//   gatherv         the root has a share_in from each rank; the others give their block as `bytes`
//   scatterv        the root has a share_out to each rank; the others give their block as `bytes`
//   allgatherv      a share_in for each rank's block, this rank's own included
//   reduce_scatter  a share_out for each rank's block, this rank's own included
//   alltoallv       a share_out and a share_in for each peer; MPI_Alltoallw is the same
//   neighbour       a share_out and a share_in for each edge, in the topology's order, none left out
// On an intercommunicator the root's fellows, who pass MPI_PROC_NULL, have no_rank as their root.
enum class Collective : std::uint8_t {
  barrier,
  bcast,
  gather,
  gatherv,
  scatter,
  scatterv,
  allgather,
  allgatherv,
  alltoall,
  alltoallv,
  reduce,
  allreduce,
  reduce_scatter,
  reduce_scatter_block,
  scan,
  exscan,
  neighbour,
  agree  // the members make a communicator, a window or a file handle together
};

constexpr bool has_root(Collective collective) {
  return (collective >= Collective::bcast && collective <= Collective::scatterv) ||
         collective == Collective::reduce;
}

struct Flag {
  enum : std::uint16_t {
    synchronous = 1U << 0U,       // send: completes only once matched
    buffered = 1U << 1U,          // send: completes at once
    ready = 1U << 2U,             // send
    asked_any_source = 1U << 3U,  // receive, probe
    asked_any_tag = 1U << 4U,     // receive, probe
    cancelled = 1U << 5U,         // send, receive: never took part in a message; its complete is immediate
    received = 1U << 6U,          // complete: of a receive
    linked = 1U << 7U,            // receive, complete: `sent` is known
    in_place = 1U << 8U,          // collective
    non_commutative = 1U << 9U,   // collective
    exclusive = 1U << 10U,        // lock
    local = 1U << 11U,            // flush: waits only until the origin's buffers are free
    collective_io = 1U << 12U,    // read, write
  };
};

// The call in which a received message was sent. Its rank is the receiving operation's peer.
struct Origin {
  std::uint64_t call = 0;  // its position among that rank's calls, from 0
  Duration start{};

  bool operator==(const Origin&) const = default;
};

struct Operation {
  Action action = Action::send;
  Collective collective = Collective::barrier;
  std::uint16_t flags = 0;
  Rank peer = no_rank;
  std::int32_t tag = 0;
  CommunicatorId communicator = world;
  std::uint32_t file = 0;          // in Definitions::files
  std::uint32_t element_size = 1;  // bytes of the datatype, which algorithms do not split
  Bytes bytes;
  Bytes offset;
  RequestId request = no_request;
  Origin sent;

  bool has(std::uint16_t flag) const { return (flags & flag) != 0; }
  bool on_file() const { return action >= Action::open && action <= Action::sync; }
  bool is_share() const { return action == Action::share_in || action == Action::share_out; }
  bool operator==(const Operation&) const = default;

  // Says where the message that this operation received came from.
  void link_to(Rank sender, Origin origin) {
    flags |= action == Action::complete ? Flag::linked | Flag::received : Flag::linked;
    peer = sender;
    sent = origin;
  }
};

struct Call {
  std::uint32_t function = 0;  // in Definitions::functions
  std::uint32_t site = 0;      // 0 if unknown, otherwise one more than its place in Definitions::sites
  std::uint32_t thread = 0;
  bool unmodelled = false;  // no operation describes it, so a replay keeps its duration
  bool unfinished = false;  // the run ended inside it
  // How many of the program's calls this stands for. A run of empty polls is one record with no
  // operation but candidates, and takes no time in a replay: the poll that succeeds does the waiting.
  // It is 0 for a region's mark, and for the later piece of a call that another thread's calls cut in two.
  std::uint64_t count = 1;

  // The gap since the previous call ended. Work is computing time on the recording machine; it and
  // sleep pass through a simulation unchanged.
  Duration work{};
  Duration sleep{};
  Duration core_wait{};  // ready to compute, with no core free

  Duration start{};
  Duration duration{};
  Duration inner_work{};   // computing inside the call: between its polls, or a reduction's arithmetic
  Duration inner_delay{};  // how much longer than `inner_work` that computing took; less on a faster node
  Duration waited{};       // the first part of `duration`, until the last partner turned up

  std::vector<Operation> operations;

  Duration gap() const { return work + sleep + core_wait; }
  Duration end() const { return start + duration; }
  bool operator==(const Call&) const = default;

  // Back to the defaults, keeping the operations' memory.
  void clear() {
    std::vector<Operation> kept = std::move(operations);
    kept.clear();
    *this = Call{.operations = std::move(kept)};
  }
};

}  // namespace foresim::trace
