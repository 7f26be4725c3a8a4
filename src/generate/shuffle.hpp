// A seeded order without state: any rank can compute any other's place.
#pragma once

#include <bit>
#include <cstdint>

#include "random/random.hpp"

namespace foresim::generate {

// A shuffle of 0 to size - 1 that is computed both ways and never stored: a Feistel network over the next
// power of four, applied again until the result is in range.
class Shuffle {
 public:
  Shuffle(std::uint32_t size, std::uint64_t seed)
      : size_(size), half_bits_((std::bit_width(size - 1) + 1) / 2), seed_(seed) {}

  std::uint32_t place_of(std::uint32_t item) const { return walk(item, false); }
  std::uint32_t item_at(std::uint32_t place) const { return walk(place, true); }

 private:
  static constexpr unsigned rounds = 6;

  std::uint32_t walk(std::uint32_t value, bool backwards) const {
    const std::uint32_t mask = (1U << half_bits_) - 1;
    do {
      for (unsigned i = 0; i < rounds; ++i) {
        // Each round changes one half by the other, and so undoes itself.
        const unsigned round = backwards ? rounds - 1 - i : i;
        const unsigned kept_shift = round % 2 * half_bits_;
        const std::uint64_t kept = (value >> kept_shift) & mask;
        value ^= (draw(seed_, kept * rounds + round) & mask) << (half_bits_ - kept_shift);
      }
    } while (value >= size_);
    return value;
  }

  std::uint32_t size_;
  unsigned half_bits_;
  std::uint64_t seed_;
};

}  // namespace foresim::generate
