// A rank's calls in the form that a pool keeps: at most one message each, and no requests for those.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>

#include "trace/stream.hpp"

namespace foresim::pools {

struct PlainCall {
  trace::Call call;
  std::uint64_t index = 0;                       // of the call that it is a piece of
  trace::RequestId request = trace::no_request;  // that its message had
  bool any_worker = false;    // it took whatever came first: by a wildcard, or from several requests
  bool meets_others = false;  // a collective, a one-sided call, or a file's request
};

class PlainCalls {
 public:
  PlainCalls(trace::Source& source, trace::Rank rank) : cursor_(source.open(rank)) {}

  bool next(PlainCall& plain);

 private:
  void split();
  // `chose` is whether its call waited for any of several requests.
  void take(trace::Operation operation, bool chose);
  void add_message(trace::Operation message, bool any_worker);

  std::unique_ptr<trace::Cursor> cursor_;
  trace::Call call_;
  std::uint64_t index_ = 0;
  std::deque<PlainCall> pieces_;
  absl::flat_hash_map<trace::RequestId, trace::Operation> posted_;  // receives
  bool probed_any_ = false;
};

}  // namespace foresim::pools
