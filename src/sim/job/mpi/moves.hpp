// A rank's next steps in a collective, in 16 bytes each. A schedule is run some steps ahead, while it is in
// the processor's cache, and most are then over and give their memory back.
#pragma once

#include <algorithm>
#include <vector>

#include "collectives/call.hpp"
#include "sim/job/mpi/point_to_point.hpp"

namespace foresim::sim {

struct Move {
  enum class Kind : std::uint8_t { messages, reduce, copy, start, wait_for_started };
  static constexpr std::uint64_t most_bytes = (std::uint64_t{1} << 54U) - 1;

  // A step with several receives or sends has a move for each pair of them.
  trace::Rank from = trace::no_rank;  // or the slot of the schedule to start
  trace::Rank to = trace::no_rank;
  std::uint64_t bytes : 54 = 0;
  collectives::Sending sending : 2 = collectives::Sending::blocking;
  Kind kind : 3 = Kind::messages;
  std::uint8_t channel : 2 = 0;
  bool ends_step : 1 = true;
  bool then_reduces : 1 = false;  // as many bytes
};
static_assert(sizeof(Move) == 16 && collectives::Step::channels == 4);

// Appends the step's messages and local work. `members` are the communicator's.
inline void add_moves(const collectives::Step& step, const std::vector<trace::Rank>& members,
                      std::vector<Move>& moves) {
  // A block that is moved by itself takes a cache line where it is read and one where it is written. The core
  // goes through these at the pace of its arithmetic, since they are no stream.
  constexpr Bytes touched_for_a_block{128};
  const auto rank_at = [&](int position) { return members.empty() ? position : members[position]; };
  const auto stored = [](Bytes bytes) { return std::min(bytes.count(), Move::most_bytes); };
  const Bytes reduced = collectives::plus(step.reduced, touched_for_a_block * step.picked);
  const std::size_t receives = step.receives.size();
  const std::size_t sends = step.sends.size();
  const std::size_t count = std::max(receives, sends);
  const bool reduces_what_it_sends = count == 1 && sends == 1 && reduced == step.sends[0].bytes;
  for (std::size_t place = 0; place < count; ++place) {
    moves.emplace_back() = Move{.from = place < receives ? rank_at(step.receives[place]) : trace::no_rank,
                                .to = place < sends ? rank_at(step.sends[place].to) : trace::no_rank,
                                .bytes = place < sends ? stored(step.sends[place].bytes) : 0,
                                .sending = step.sending,
                                .channel = step.channel,
                                .ends_step = place + 1 == count,
                                .then_reduces = reduces_what_it_sends && reduced != Bytes{}};
  }
  if (step.waits_for_started) moves.push_back(Move{.kind = Move::Kind::wait_for_started});
  if (reduced != Bytes{} && !reduces_what_it_sends)
    moves.push_back(Move{.bytes = stored(reduced), .kind = Move::Kind::reduce});
  if (step.copied != Bytes{}) moves.push_back(Move{.bytes = stored(step.copied), .kind = Move::Kind::copy});
}

}  // namespace foresim::sim
