// The processor's count of the calling thread's misses in the last cache, where the machine has one and the
// user may read it. Processors differ in whether prefetches and writes count, so it is only a lower bound on
// the lines that were moved.
#pragma once

#include <cstdint>

namespace foresim::record {

class MissCounter {
 public:
  // The first use may take the kernel tens of milliseconds. Without a counter, there are no misses.
  void open();
  // In between it holds no register of the processor's, which the program may want for itself.
  void start() const;
  std::uint64_t stop() const;

 private:
  bool is_ours() const;

  int descriptor_ = -1;
  std::uint64_t id_ = 0;
};

}  // namespace foresim::record
