#pragma once

#include <cstdint>

#include "random/random.hpp"

namespace foresim::steps {

// Of whole numbers and enumerations. Unlike a library's, it is the same in every run, as results must be.
template <typename... Parts>
constexpr std::uint64_t hash_of(Parts... parts) {
  std::uint64_t hash = 0;
  ((hash = draw(hash, static_cast<std::uint64_t>(parts))), ...);
  return hash;
}

}  // namespace foresim::steps
