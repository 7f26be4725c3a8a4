// A .prv file's first line: its unit of time, and its applications' tasks, which become ranks in order.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/lines.hpp"
#include "trace/call.hpp"

namespace foresim::formats::paraver {

struct Header {
  struct Task {
    std::uint32_t threads = 1;
    std::uint32_t node = 0;  // from 1, or 0 if not given
  };

  Duration unit{};
  std::uint64_t length = 0;  // of the run, in that unit
  std::vector<Task> tasks;
  std::vector<trace::Rank> first_ranks;  // by application, and then the number of ranks
};

Header read_header(Lines& lines);

// From the .row file beside the trace, if there is one.
std::vector<std::string> node_names(const std::string& labels_path);

}  // namespace foresim::formats::paraver
