// A trace without its calls: what a command that reads or writes one gives.
#pragma once

#include "api/parts.hpp"

namespace foresim::api {

struct Totals {
  trace::Definitions definitions;
  trace::Summary summary;
  Diagnostics diagnostics;     // the trace's, and the command's
  std::optional<Parts> parts;  // of a run whose times say something
};

Totals totals_of(const trace::Definitions& definitions, const trace::Summary& summary,
                 const Diagnostics& of_command = {});

Json as_json(const Totals& totals);

}  // namespace foresim::api
