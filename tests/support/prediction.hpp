// Simulates a Program on a platform given as text, whose missing parts are free, and keeps the result in
// memory.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "platform/load.hpp"
#include "sim/simulation.hpp"
#include "support/program.hpp"

namespace foresim::test {

// 1 MB takes 10 ms, and a message crosses two links, so its latency is 1 ms.
inline const std::string star = "[network]\nbandwidth = '100MB/s'\nlatency = '0.5ms'\n";

struct Prediction {
  trace::MemoryTrace trace;
  trace::Summary summary;

  const trace::Call& call(Rank rank, std::size_t index) const { return trace.calls(rank).at(index); }
  double end_ms(Rank rank, std::size_t index = 0) const { return in_ms(call(rank, index).end()); }
  double waited_ms(Rank rank, std::size_t index = 0) const { return in_ms(call(rank, index).waited); }
  double runtime_ms() const { return in_ms(summary.runtime); }
};

inline Prediction predict(trace::Source& source, const std::string& platform_text,
                          const sim::Options& options = {}) {
  const platform::Platform platform = platform::parse("ideal = true\n" + platform_text, "test.toml");
  sim::Simulation simulation(source, platform, options);
  Prediction prediction{trace::MemoryTrace(simulation.definitions()), {}};
  prediction.summary = simulation.run(&prediction.trace);
  return prediction;
}

inline Prediction predict(Program& program, const std::string& platform_text,
                          const sim::Options& options = {}) {
  return predict(program.trace(), platform_text, options);
}

// From the first rank to the last.
inline Program one_transfer(Bytes bytes, Rank ranks = 2) {
  Program program(ranks);
  program[0].call({send(ranks - 1, bytes)});
  program[ranks - 1].call({receive(0)});
  return program;
}

// Equal but for the rounding of a few times to picoseconds.
inline auto about(double milliseconds) { return testing::DoubleNear(milliseconds, 1e-8); }

}  // namespace foresim::test
