// What a timeline shows of a call and of the gap before it. The amounts are trace::split_time's, so the
// picture agrees with the totals. A trace does not say in which order a gap's parts came.
#pragma once

#include <array>
#include <cstdint>

#include "trace/definitions.hpp"

namespace foresim::web {

// The timeline's colours, numbered as in viewer/src/data/activity.ts.
enum class Activity : std::uint8_t { computing, message, collective, other, waiting, io, no_core, asleep };
inline constexpr std::size_t activity_count = 8;

// What a call of this kind does when it neither waits nor computes.
Activity activity_of(trace::Kind kind);

struct Piece {
  Activity activity = Activity::computing;
  Duration length{};
};

// One after the other: the gap's computing, core wait and sleep; the call's waiting, computing and the rest.
using Pieces = std::array<Piece, 6>;
inline constexpr std::size_t pieces_of_gap = 3;

Pieces pieces_of(const trace::Call& call, trace::Kind kind, Duration previous_end, Duration run_end);

// A receive with a request gets its message in the call that completes it.
inline bool receives_a_message(const trace::Operation& operation) {
  return operation.has(trace::Flag::linked) &&
         (operation.action != trace::Action::receive || operation.request == trace::no_request);
}

inline bool sends_a_message(const trace::Operation& operation) {
  return operation.action == trace::Action::send && !operation.has(trace::Flag::cancelled) &&
         operation.peer >= 0;
}

}  // namespace foresim::web
