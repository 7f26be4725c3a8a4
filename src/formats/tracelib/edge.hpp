// One line of traceLib's text: "SECONDS NAME ID RANK FIELDS".
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "formats/lines.hpp"
#include "formats/tracelib/vocabulary.hpp"

namespace foresim::formats::tracelib {

// Clocks may count from 1970, which picoseconds do not reach.
using Clock = std::chrono::nanoseconds;

struct Edge {
  Clock time{};
  const Verb* verb = nullptr;  // null for Ini_time
  bool starts = false;
  std::uint64_t id = 0;
  trace::Rank rank = trace::no_rank;  // which only Ini_time may leave out
  std::string_view fields;
};

// False at the end. `edge.fields` is valid until the next call.
bool read_edge(Lines& lines, Edge& edge);

bool begins_like_trace(const Text& text);

}  // namespace foresim::formats::tracelib
