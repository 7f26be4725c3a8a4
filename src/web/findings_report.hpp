// Findings alone, with no timelines, as one HTML file that needs no network.
#pragma once

#include "files/staged_file.hpp"
#include "findings/findings.hpp"

namespace foresim::web {

// Commits the file.
void write_findings_report(const findings::Findings& findings, StagedFile& file);

}  // namespace foresim::web
