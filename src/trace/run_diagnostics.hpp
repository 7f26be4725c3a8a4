// All that is to be said of a finished trace: what it stores, and what follows from its facts.
#pragma once

#include "trace/summary.hpp"

namespace foresim::trace {

// Of an incomplete one: "the run ended early, in a deadlock".
std::string describe_ending(const Summary& summary);

// Wherever its calls are used. That it ended early comes first.
Diagnostics diagnostics_of(const Summary& summary);

// Those and more, wherever its own times stand beside other runs'.
Diagnostics diagnostics_of_times(const Definitions& definitions, const Summary& summary);

}  // namespace foresim::trace
