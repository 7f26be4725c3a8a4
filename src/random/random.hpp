// Seeded randomness that is the same with every compiler, which <random>'s distributions are not.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace foresim {

// SplitMix64's output for the `index`th step from `seed`. It has no state, so any rank can compute any
// other's.
constexpr std::uint64_t draw(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

// Successive draws. `stream` tells apart the users of one seed.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t stream) : seed_(draw(draw(seed, 0) + stream, 0)) {}

  std::uint64_t next() { return draw(seed_, drawn_++); }

  // In (0, 1).
  double uniform() { return (static_cast<double>(next() >> 12U) + 0.5) * 0x1p-52; }

  // With mean 0 and deviation 1.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
};

}  // namespace foresim
