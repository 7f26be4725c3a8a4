// All that the page tells of one call: CallDetails in viewer/src/data/source.ts.
#pragma once

#include "web/query/survey.hpp"
#include "web/request_book.hpp"

namespace foresim::web {

struct CallDetails {
  CallId id;
  trace::Call call;
  double begin = 0;  // of the gap before it
  Pieces pieces;
  std::uint64_t calls_of_rank = 0;
  Regions regions;
  std::vector<ShownOperation> operations;
  // The first few that it received, and with Matching::wanted, sent, posted a receive for or completed.
  std::vector<Message> messages;
};

enum class Matching : std::uint8_t { skipped, wanted };

std::optional<CallDetails> find_call(const Survey& survey, CallId id, Matching matching);

// The rank's first call that ends after this time, or else its last. Nothing for a rank without calls.
std::optional<CallDetails> find_call_at(const Survey& survey, trace::Rank rank, double time);

}  // namespace foresim::web
