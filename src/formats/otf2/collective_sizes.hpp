// OTF2 gives a collective two totals, the bytes that the rank sent and received. Score-P counts them as if
// every block went straight to each rank that needs it, itself included unless the call is in place.
#pragma once

#include <otf2/OTF2_Events.h>

#include <cstdint>
#include <optional>
#include <span>

#include "trace/call.hpp"

namespace foresim::formats::otf2 {

struct Totals {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};

enum class Counting : std::uint8_t {
  score_p,
  never_in_place,  // Foresim's own
  buffers          // EZTrace's: the call's count times its type's size
};

// Nothing for what frees a handle, which no rank waits for.
std::optional<trace::Collective> collective_of(OTF2_CollectiveOp operation);
OTF2_CollectiveOp operation_of(trace::Collective collective);

// The rank's own block, as one_ranks_view() takes it, among `size` ranks.
Bytes block_from(Totals totals, trace::Collective collective, std::uint64_t size, Counting counting);

// `operations` is a collective and what follows it in its call.
Totals totals_of(std::span<const trace::Operation> operations, trace::Rank rank, std::uint64_t position,
                 std::uint64_t size);

}  // namespace foresim::formats::otf2
