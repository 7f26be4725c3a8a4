// What the merge needs to know about a process besides its calls.
#pragma once

#include <string>
#include <string_view>

#include "record/part_format.hpp"

namespace foresim::record {

// The first call opens a file, which must not happen under the recorder's lock.
const std::string& boot_id();

// Fills in its clock, job, library, command and cores.
void describe_process(PartHeader& header, std::string_view library);
// Unless `foresim record` runs on this host, and will measure it when the job is over. This comes before
// MPI_Init, while the program has yet to use its memory.
void describe_memory(PartHeader& header);

}  // namespace foresim::record
