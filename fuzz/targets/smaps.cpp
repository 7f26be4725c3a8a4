// The kernel's account of a process's memory, whose paths are the user's.
#include "record/smaps.hpp"

#include <cstdlib>

#include "fuzz/trace_input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::vector<foresim::record::MemoryArea> areas;
  for (std::string_view text = foresim::fuzz::as_text(data, size); !text.empty();) {
    const std::string_view line = text.substr(0, text.find('\n'));
    foresim::record::read_smaps_line(line, areas);
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  foresim::record::referenced_in_rollup(foresim::fuzz::as_text(data, size));
  for (const auto& area : areas) {
    if (area.end < area.start || area.referenced > area.size()) std::abort();
  }
  return 0;
}
