#include "fuzz/trace_input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace foresim::fuzz;
  try_trace(write_input("input", as_text(data, size)), "simgrid");
  return 0;
}
