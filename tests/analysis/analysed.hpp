// Simulates a Program under the latency model, or takes it as a recording, and analyses the result.
#pragma once

#include "analysis/analyze.hpp"
#include "support/prediction.hpp"
#include "trace/linker.hpp"

namespace foresim::test {

inline const std::string free_network = "[network]\n";

inline Prediction predict_plainly(trace::Source& source, const std::string& platform_text = star) {
  return predict(source, platform_text, {.model = "latency"});
}

inline analysis::Analysis analyse_on(trace::Source& source, const std::string& platform_text,
                                     const analysis::Scope& scope = {}) {
  Prediction run = predict_plainly(source, platform_text);
  return analysis::analyze(run.trace, run.summary, scope);
}

inline analysis::Analysis analyse_as_recorded(Program& program) {
  trace::MemoryTrace linked(program.definitions());
  const trace::Summary summary = trace::link(program.trace(), &linked);
  return analysis::analyze(linked, summary);
}

inline double waits_ms(const analysis::Analysis& analysis, analysis::WaitState state) {
  return in_ms(analysis.waits[static_cast<std::size_t>(state)]);
}

// Gives the script's next call a line of its own.
inline Program::Script at_line(Program& program, Rank rank, std::uint32_t line) {
  std::vector<trace::Site>& sites = program.definitions().sites;
  while (sites.size() < line)
    sites.push_back({"main", "/src/app.c", static_cast<std::uint32_t>(sites.size() + 1)});
  Program::Script script = program[rank];
  script.next().site = line;
  return script;
}

}  // namespace foresim::test
