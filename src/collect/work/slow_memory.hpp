// Tells a rank whose memory is slow from one that has more to do.
//
// Where a rank's pages lie in the machine's memory can make it a fifth slower than the others for a whole
// run, and the next run has it elsewhere. Time alone cannot tell that from more work. So a rank's extra time
// in a kind of stretch is taken out only as far as probes of its own data were slower too, and only if it did
// not touch more bytes.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <vector>

#include "collect/work/imbalance.hpp"
#include "collect/work/stretch.hpp"

namespace foresim::collect {

class SlowMemory {
 public:
  void survey(const Stretch& stretch);
  void end_survey();

  // What the stretch's time is to be divided by. The sum of a kind's times stays.
  double slowness_of(const Stretch& stretch) const;

 private:
  struct Share {
    Moments times;
    Moments touched;
    double slowness = 1;
  };

  struct Kind {
    std::map<trace::Rank, Share> ranks;
    bool was_probed = false;
  };

  static void find_slowness(Kind& kind, const std::map<trace::Rank, double>& probes);

  absl::flat_hash_map<std::uint64_t, Kind> kinds_;
  std::map<trace::Rank, std::vector<double>> probes_;
};

}  // namespace foresim::collect
