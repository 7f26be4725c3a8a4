// Remembers what each of a rank's open requests is for, so that a wait can say what it waits for.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>

#include "trace/call.hpp"

namespace foresim::web {

struct ShownOperation {
  struct Start {
    std::uint64_t call = 0;
    trace::Action action = trace::Action::send;
  };

  // One that completes a request, or asks about it, has the peer, tag and bytes of the one that started it.
  trace::Operation operation;
  std::optional<Start> start;
};

class RequestBook {
 public:
  // Takes the rank's operations in order. `call` is the position of this one's call.
  ShownOperation show(const trace::Operation& operation, std::uint64_t call) {
    if (operation.request == trace::no_request) return {operation};
    if (operation.action != trace::Action::complete && operation.action != trace::Action::candidate) {
      open_[operation.request] = {{call, operation.action}, operation.peer, operation.tag, operation.bytes};
      return {operation};
    }
    const auto open = open_.find(operation.request);
    if (open == open_.end()) return {operation};
    ShownOperation shown{operation, open->second.start};
    if (!operation.has(trace::Flag::received)) {
      shown.operation.peer = open->second.peer;
      shown.operation.tag = open->second.tag;
      shown.operation.bytes = open->second.bytes;
    }
    if (operation.action == trace::Action::complete) open_.erase(open);
    return shown;
  }

 private:
  struct Request {
    ShownOperation::Start start;
    trace::Rank peer = trace::no_rank;
    std::int32_t tag = 0;
    Bytes bytes;
  };

  absl::flat_hash_map<trace::RequestId, Request> open_;
};

}  // namespace foresim::web
