// Every call of a run, packed for a report. viewer/src/embedded/call_table.ts reads it; the two always
// travel in one file, so the layout may change freely.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "web/query/indexed_run.hpp"

namespace foresim::web {

struct CallTable {
  std::string bytes;
  std::uint64_t calls = 0;
  std::uint64_t operations = 0;
};

// Gives up, with nothing, as soon as the table outgrows `max_bytes`.
std::optional<CallTable> pack_calls(const IndexedRun& run, std::size_t max_bytes);

}  // namespace foresim::web
