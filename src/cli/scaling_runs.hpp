// From traces to the runs of a scaling study: each as it is, or simulated on each platform.
#pragma once

#include <string>
#include <vector>

#include "cli/simulation_arguments.hpp"
#include "scaling/run.hpp"

namespace foresim::cli {

struct PlatformArguments {
  std::vector<std::string> names;
  SimulationArguments simulation;

  void declare(Arguments& arguments, const std::string& help);
  // Namesakes are numbered.
  std::vector<platform::Platform> load() const;
};

struct TraceSet {
  std::vector<std::string> paths;
  std::string format;
  std::vector<double> sizes;  // one for each trace, or one for all, or none
  bool same_program = false;  // the user says so

  void declare(Arguments& arguments, const std::string& help, Need need);
};

struct ScalingRuns {
  std::vector<scaling::Run> given;      // the traces' own times, where they have a clock
  std::vector<scaling::Run> simulated;  // by platform, and then by trace
  std::vector<std::string> warnings;
};

// Throws InputError, before any simulation, unless the traces are whole runs of one program. With no
// platform, a trace that has no clock is given by its run on the ideal network.
ScalingRuns load_runs(const TraceSet& traces, const std::vector<platform::Platform>& platforms,
                      const sim::Options& options);

}  // namespace foresim::cli
