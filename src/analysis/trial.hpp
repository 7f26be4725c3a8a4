// One simulation among many, of which only the runtime matters.
#pragma once

#include <functional>
#include <optional>

#include "sim/simulation.hpp"

namespace foresim::analysis {

class Trials {
 public:
  // `on_time` is told now and then how far the simulated clock has got.
  Trials(sim::Options options, std::function<void(Duration)> on_time)
      : options_(std::move(options)), on_time_(std::move(on_time)) {}

  // Nothing if the run takes longer than `limit`, at which it is given up.
  std::optional<Duration> runtime(trace::Source& source, const platform::Platform& platform,
                                  Duration limit = Duration::max()) const;

 private:
  sim::Options options_;
  std::function<void(Duration)> on_time_;
};

}  // namespace foresim::analysis
