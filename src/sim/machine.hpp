// Everything that the ranks run on, wired together.
#pragma once

#include "sim/engine.hpp"
#include "sim/mpi/collective_runs.hpp"
#include "sim/mpi/one_sided.hpp"
#include "sim/mpi/point_to_point.hpp"
#include "sim/network/network.hpp"
#include "sim/node/processors.hpp"
#include "sim/storage/storage.hpp"

namespace foresim::sim {

struct Machine {
  Machine(const platform::Platform& platform, const platform::Cluster& cluster,
          const trace::Definitions& definitions, ModelMaker make_model, double tolerance = 0)
      : engine(tolerance),
        processors(engine, platform, cluster, definitions),
        network(engine, platform, cluster, processors, make_model),
        storage(engine, platform, cluster, definitions, network),
        requests(engine),
        progress(engine, platform.mpi, definitions.ranks),
        transport(engine, platform, cluster, network),
        messages(engine, platform, definitions.ranks, transport, processors, progress, requests),
        collectives(engine, platform.mpi.collectives, definitions, messages, progress, requests),
        one_sided(engine, platform.mpi, transport, processors, messages) {}

  Engine engine;
  Processors processors;
  Network network;
  Storage storage;
  Requests requests;
  Progress progress;
  Transport transport;
  PointToPoint messages;
  CollectiveRuns collectives;
  OneSided one_sided;
};

}  // namespace foresim::sim
