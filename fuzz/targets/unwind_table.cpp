// A binary's .eh_frame, which the recorder reads inside other people's programs.
#include "record/stacks/unwind_table.hpp"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr std::uint64_t start = 0x1000;
  const foresim::record::UnwindTable table({data, size}, start, start);
  for (std::uint64_t address = start - 256; address < start + 256; address += 23) {
    const auto function = table.function_start(address);
    if (table.rule_at(address).base != foresim::record::FrameRule::Base::unknown && !function) std::abort();
  }
  return 0;
}
