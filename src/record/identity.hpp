// What the merge needs to know about a process besides its calls.
#pragma once

#include <string_view>

#include "record/part_format.hpp"

namespace foresim::record {

// Fills in its clock, job, library, command and cores.
void describe_process(PartHeader& header, std::string_view library);

}  // namespace foresim::record
