// Refuses work that will not fit in memory, while there is still room to say so. Linux grants memory that it
// does not have, and would end the process without a word.
#pragma once

#include <cstdint>
#include <string_view>

#include "errors/input_error.hpp"

namespace foresim {

// Work that has run out of memory, with its own advice.
class OutOfMemory : public InputError {
 public:
  using InputError::InputError;
};

// Throws InputError if `bytes` is more than the machine has, or than `ulimit` or the control group allows.
// `work` is such as "simulating 4096 ranks".
void require_memory(std::uint64_t bytes, std::string_view work,
                    std::string_view mend = "make it smaller, or use a larger machine");

// What the process can still take, and the most that it has held.
std::uint64_t free_memory();
std::uint64_t peak_memory();

// For work that grows as it goes: throws std::bad_alloc unless so many more bytes are free now.
void require_free_memory(std::uint64_t bytes);

}  // namespace foresim
