// Runs a simulation, and on a terminal shows how far it has come.
#pragma once

#include <algorithm>

#include "cli/progress_line.hpp"
#include "sim/simulation.hpp"
#include "units/format.hpp"

namespace foresim::cli {

class SimulationProgress final : public trace::Sink {
 public:
  // `output` may be null.
  explicit SimulationProgress(trace::Sink* output) : output_(output) {}

  trace::Summary run(sim::Simulation& simulation) { return simulation.run(on_terminal() ? this : output_); }

  void append(trace::Rank rank, const trace::Call& call) override {
    if (output_ != nullptr) output_->append(rank, call);
    ++calls_;
    reached_ = std::max(reached_, call.end());
    const auto now = std::chrono::steady_clock::now();
    if (now - shown_at_ < std::chrono::milliseconds{200}) return;
    shown_at_ = now;
    line_.show(fmt::format("simulated {} calls, up to {}", calls_, to_text(reached_)));
  }

 private:
  trace::Sink* output_;
  ProgressLine line_;
  std::uint64_t calls_ = 0;
  Duration reached_{};
  std::chrono::steady_clock::time_point shown_at_ = std::chrono::steady_clock::now();
};

}  // namespace foresim::cli
