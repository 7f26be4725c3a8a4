// What one trace holds.
#pragma once

#include <optional>

#include "api/open.hpp"
#include "api/totals.hpp"

namespace foresim::api {

struct Inspection : Totals {
  // By rank, of an incomplete run: where each was is how a user diagnoses a hang.
  std::vector<std::optional<trace::Call>> last_calls;
};

Inspection inspect(trace::Reader& reader, const PartsAsked& asked = {});
Json as_json(const Inspection& inspection);

}  // namespace foresim::api
