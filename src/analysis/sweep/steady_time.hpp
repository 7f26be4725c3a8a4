// What a call site's communication would take if no rank lost its core. A recording does not say which calls
// were held up by that, and where ranks outnumber cores most are. So the quickest tenth of the calls of each
// size stand for the undisturbed ones, and a call that took far longer counts as one of those.
#pragma once

#include <array>
#include <bit>
#include <memory>
#include <numeric>

#include "units/quantities.hpp"

namespace foresim::analysis {

class SteadyTime {
 public:
  void add(Bytes size, Duration time) {
    std::unique_ptr<Histogram>& histogram = by_size_[(std::bit_width(size.count()) + 1) / 2];
    if (!histogram) histogram = std::make_unique<Histogram>();
    Bin& bin = (*histogram)[std::bit_width(static_cast<std::uint64_t>(time.count()))];
    ++bin.calls;
    bin.picoseconds += static_cast<double>(time.count());
  }

  double picoseconds() const {
    double total = 0;
    for (const std::unique_ptr<Histogram>& histogram : by_size_) total += histogram ? steady(*histogram) : 0;
    return total;
  }

 private:
  struct Bin {
    double calls = 0;
    double picoseconds = 0;

    Bin operator+(const Bin& other) const { return {calls + other.calls, picoseconds + other.picoseconds}; }
  };
  using Histogram = std::array<Bin, 64>;  // by the logarithm of a call's time

  static double steady(const Histogram& bins) {
    constexpr std::size_t octaves_undisturbed = 3;
    const double calls = std::accumulate(bins.begin(), bins.end(), Bin{}).calls;
    std::size_t quick = 0;
    for (double seen = 0; 10 * (seen += bins[quick].calls) < calls;) ++quick;
    const Bin undisturbed = std::accumulate(
        bins.begin(), bins.begin() + std::min(quick + octaves_undisturbed, bins.size()), Bin{});
    return undisturbed.picoseconds / undisturbed.calls * calls;
  }

  std::array<std::unique_ptr<Histogram>, 33> by_size_;  // in steps of four
};

}  // namespace foresim::analysis
