// What the hardware has moved, in a trace's terms.
#pragma once

#include "sim/hardware/hardware.hpp"
#include "trace/summary.hpp"

namespace foresim::sim {

// Before a run that is to have a map.
void prepare_map(Hardware& hardware);

// Adds the busiest links and disks to a run's totals. The map lets its network be drawn without the platform.
void add_loads(Hardware& hardware, const platform::Allocation& allocation, trace::Summary& summary,
               bool with_map);

}  // namespace foresim::sim
