// Times the parallel regions of OpenMP programs, through GCC's interface to the runtime or through Clang's
// and Intel's. A phase, from one barrier to the next, counts for as long as it would take with a core for
// each thread.
//
// The recorder exports none of the runtime's names, since a process may hold several copies of it. As long as
// there is one, the references to it are pointed here.
#pragma once

#include <span>

#include "record/loaded_object.hpp"

namespace foresim::record {

// Before the constructors of the `added` objects run, which are the last of `all`.
void intercept_openmp(std::span<const LoadedObject> all, std::size_t added);

}  // namespace foresim::record
