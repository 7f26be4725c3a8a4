// Where each rank was when a run ended early, and for whom it waited. A trace's totals hold it, and so every
// command and page can say it first.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "trace/call.hpp"

namespace foresim::trace {

struct LastPlace {
  // Both are stored in .fsim files: add at the end.
  enum class State : std::uint8_t { no_call, after_call, in_call, polling, finalizing };
  enum class Awaits : std::uint8_t { nothing, send, receive, collective };

  static constexpr std::size_t most_awaited = 64;

  State state = State::no_call;
  std::uint64_t call = 0;  // among the rank's; a simulated trace goes on with those that it never reached
  std::string where;       // "MPI_Recv at main (ring.c:9)"
  Duration since{};        // the call's start, or after it its end
  Awaits awaits = Awaits::nothing;
  bool awaits_any = false;    // one of the awaited ranks might do
  std::vector<Rank> awaited;  // the lowest few; none for a receive from any rank
  std::uint64_t awaited_count = 0;

  bool operator==(const LastPlace&) const = default;
};

struct EarlyEnd {
  std::vector<LastPlace> ranks;  // empty for a whole run
  bool deadlock = false;         // each rank waits for something that no other has begun, or is done

  bool operator==(const EarlyEnd&) const = default;
};

// "rank 3 to send", or empty.
std::string describe_awaited(const LastPlace& place);

// A few lines for all ranks, such as "rank 0: in MPI_Recv at main (ring.c:9), waiting for rank 3 to send".
// The ranks that wait for nobody come first, since they hold up the rest.
std::vector<std::string> describe_places(const EarlyEnd& end);

}  // namespace foresim::trace
