// What the commands that simulate share: the arguments that shape a simulation, and running one.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/simulation_progress.hpp"
#include "files/staged_file.hpp"
#include "platform/load.hpp"
#include "sim/simulation.hpp"
#include "trace/writer.hpp"

namespace foresim::cli {

struct SimulationArguments {
  std::vector<std::string> overrides;
  sim::Options options;

  void declare(Arguments& arguments) {
    arguments.add("--set", "KEY=VALUE", &overrides,
                  "Override a key of the platform, as in network.bandwidth=1Gbit/s", Need::optional);
    arguments.add("--model", "MODEL", &options.model,
                  "The network model: flow (links are shared, the default), latency (they are not) or flit "
                  "(routers with buffers, cycle by cycle)",
                  Need::optional);
    arguments.add("--live-wildcards", "", &options.live_wildcards,
                  "Let wildcard receives take the first message sent, not the recorded one", Need::optional);
    arguments.add("--exact", "", &options.exact,
                  "Share links exactly under heavy contention too, which can be far slower", Need::optional);
  }

  platform::Platform load_platform(const std::string& preset_or_file) const {
    sim::check(options);
    return platform::load(preset_or_file, overrides);
  }
};

inline trace::Summary simulate_into(StagedFile& file, sim::Simulation& simulation) {
  trace::Writer writer(file, simulation.definitions());
  trace::Summary summary = SimulationProgress(&writer).run(simulation);
  writer.finish(summary);
  return summary;
}

}  // namespace foresim::cli
