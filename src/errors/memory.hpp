// Refuses work that is sure not to fit in memory, before any of it is begun.
#pragma once

#include <cstdint>
#include <string_view>

namespace foresim {

// Throws InputError if `bytes` is more than the machine has, or than `ulimit -v` allows.
// `work` is such as "simulating 4096 ranks".
void require_memory(std::uint64_t bytes, std::string_view work);

}  // namespace foresim
