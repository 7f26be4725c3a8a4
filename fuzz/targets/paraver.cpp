// An input is the .prv, .pcf and .row files, with a form feed between them.
#include "fuzz/trace_input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace foresim::fuzz;
  std::string_view rest = as_text(data, size);
  const auto write_next = [&](const char* name) {
    const std::string_view part = rest.substr(0, rest.find('\f'));
    rest.remove_prefix(std::min(part.size() + 1, rest.size()));
    return write_input(name, part);
  };
  const std::filesystem::path records = write_next("input.prv");
  write_next("input.pcf");
  write_next("input.row");
  try_trace(records, "paraver");
  return 0;
}
