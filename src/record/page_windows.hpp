// How fast a long stretch passes over its data. A page counts once between two clearings of its bit, however
// often it is touched, so here the pages are counted again and again while the stretch goes on, until no more
// turn up. How soon that happens gives the rate.
//
// All but `close` run in the handler of a tick. Ticks are milliseconds apart, so for its first window the
// handler waits until just before the next.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "record/part_format.hpp"

namespace foresim::record {

struct PageWindow {
  Nanoseconds length = 0;
  std::uint64_t touched = 0;  // bytes
};

// The windows begin together, and are in order of length. While pages are counted, the first touch of each
// takes `slowness` longer for each of its bytes.
inline Sweep sweep_in(std::span<const PageWindow> windows, double slowness) {
  const auto rate_of = [&](const PageWindow& window) {
    const auto touched = static_cast<double>(window.touched);
    const auto length = static_cast<double>(window.length);
    return touched / std::max({length - slowness * touched, length / 8, 1.0});
  };
  const std::uint64_t footprint = windows.back().touched;
  // A shorter window than this has more of the few pages that are in use all the time.
  std::size_t partial = 0;
  while (partial + 1 < windows.size() && windows[partial + 1].touched < footprint / 4 * 3) ++partial;
  const std::size_t whole = std::min(partial + 1, windows.size() - 1);
  return {std::max(rate_of(windows[partial]), rate_of(windows[whole])), footprint};
}

class PageWindows {
 public:
  bool is_open() const { return is_open_; }
  // Whether the thread has had many page faults since the last time that this was asked.
  bool is_faulting(Nanoseconds cpu);

  void open();
  void tick();

  struct Outcome {
    Nanoseconds cost = 0;        // to the stretch
    std::optional<Sweep> sweep;  // the mean of all since the last time
  };
  Nanoseconds cost() const { return cost_; }
  // As the stretch ends.
  Outcome close();

 private:
  void count();
  void finish();
  double time_first_touches();

  bool is_open_ = false;
  Nanoseconds resumed_ = 0;  // on the thread's CPU clock
  Nanoseconds length_ = 0;
  double slowness_ = 0;
  std::array<PageWindow, 8> windows_{};
  std::size_t counted_ = 0;

  Nanoseconds cost_ = 0;
  double sweeps_ = 0;
  double rates_ = 0;
  std::uint64_t footprint_ = 0;

  Nanoseconds faults_seen_at_ = 0;
  long faults_ = 0;
  volatile char* spare_pages_ = nullptr;
};

}  // namespace foresim::record
