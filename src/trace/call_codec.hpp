// Calls as bytes. A call, and each of its operations, is a mask of the fields that are not zero and a
// varint for each of them. Times and requests count from the previous call's, so a stretch of calls
// decodes from its first only.
#pragma once

#include <string>
#include <string_view>

#include "trace/definitions.hpp"

namespace foresim::trace {

struct CodecState {
  Rank rank = 0;
  std::uint64_t next_call = 0;
  Duration previous_end{};
  RequestId previous_request = no_request;
};

void encode(const Call& call, Duration resolution, CodecState& state, std::string& bytes);

// Removes one call from the front of `unread`. Throws Damage unless the definitions hold all that it names.
void decode(std::string_view& unread, const Definitions& definitions, CodecState& state, Call& call);

}  // namespace foresim::trace
