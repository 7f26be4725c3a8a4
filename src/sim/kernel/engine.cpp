#include "sim/kernel/engine.hpp"

#include "errors/input_error.hpp"

namespace foresim::sim {

void Engine::run() {
  const auto announce = [&](const auto& for_each_signal) {
    if (!prefetches_) return;
    for_each_signal([&](Signal signal) { fetch_record(signal); });
    for_each_signal([&](Signal signal) { fetch(signal); });
  };
  Duration last_busy = now();
  do {
    const std::uint64_t before = counters_.events - dismissed_;
    finish_instant();
    if (counters_.events - dismissed_ != before) last_busy = now();
  } while (agenda_.advance(due_, announce));
  agenda_.turn_back(last_busy);
}

void Engine::finish_instant() {
  while (true) {
    while (!due_.empty()) {
      running_.swap(due_);
      counters_.events += running_.size();
      if (prefetches_ && running_.size() > 2) {
        run_prefetching();
      } else {
        for (const Signal signal : running_) raise(signal);
      }
      running_.clear();
    }
    if (settling_.empty()) return;
    const Signal signal = settling_.back();
    settling_.pop_back();
    raise(signal);
  }
}

void Engine::run_prefetching() {
  constexpr std::size_t lookahead = 6;
  const std::size_t count = running_.size();
  for (std::size_t next = 0; next < count + 2 * lookahead; ++next) {
    if (next < count) fetch_record(running_[next]);
    if (next - lookahead < count) fetch(running_[next - lookahead]);
    if (next >= 2 * lookahead) raise(running_[next - 2 * lookahead]);
  }
}

void Engine::refuse_long_run() {
  throw InputError(
      "the simulated run is longer than the limit of 20 days; check the platform's units and speeds");
}

}  // namespace foresim::sim
