// What `analyze --json` prints. docs/analysis.md lists the keys.
#pragma once

#include "analysis/analyze.hpp"

namespace foresim::cli {

void print_as_json(const analysis::Analysis& analysis, const analysis::Advice* advice);

}  // namespace foresim::cli
