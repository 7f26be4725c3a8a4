#include "sim/job/ranks.hpp"

#include "sim/job/core_speed.hpp"

namespace foresim::sim {

Ranks::Ranks(Hardware& hardware, Transports& transports, const platform::Allocation& allocation,
             const trace::Definitions& definitions)
    : cores_(hardware.cores),
      memory_(hardware.memory),
      fabric_(*hardware.fabric),
      transports_(transports),
      reduce_bandwidth_(hardware.platform.nodes.reduce_bandwidth),
      copy_bandwidth_(hardware.platform.intranode.copy_bandwidth),
      first_(
          cores_.add_processes(allocation, core_speed_for(hardware.platform.nodes, definitions).slowdown)) {
  // A core copies its own bytes no slower than it sums them, though it may fetch another's more slowly.
  copy_bandwidth_ =
      copy_bandwidth_.unlimited() ? reduce_bandwidth_ : std::max(copy_bandwidth_, reduce_bandwidth_);
}

}  // namespace foresim::sim
