#include "analysis/trial.hpp"

namespace foresim::analysis {
namespace {

struct PastTheLimit : std::exception {};

class Stopwatch final : public trace::Sink {
 public:
  Stopwatch(Duration limit, const std::function<void(Duration)>& on_time)
      : limit_(limit), on_time_(on_time) {}

  void append(trace::Rank /*rank*/, const trace::Call& call) override {
    if (call.end() > limit_) throw PastTheLimit();
    if (++calls_ % 4096 == 0) on_time_(call.end());
  }

 private:
  Duration limit_;
  const std::function<void(Duration)>& on_time_;
  std::uint64_t calls_ = 0;
};

}  // namespace

std::optional<Duration> Trials::runtime(trace::Source& source, const platform::Platform& platform,
                                        Duration limit) const {
  Stopwatch stopwatch(limit, on_time_);
  try {
    return sim::Simulation(source, platform, options_).run(nullptr, &stopwatch).runtime;
  } catch (const PastTheLimit&) {
    return std::nullopt;
  }
}

}  // namespace foresim::analysis
