// Writes the trace of a larger or longer run than was recorded.
#pragma once

#include "api/scaling_runs.hpp"
#include "api/totals.hpp"
#include "grow/model.hpp"

namespace foresim::api {

struct GrowRequest {
  TraceSet traces;
  std::int64_t ranks = 0;
  std::optional<std::int64_t> steps;
  std::optional<std::int64_t> recorded_steps;
  std::optional<grow::Scaling> scaling;
  std::vector<int> grid;
  std::string output;
};

struct Grown : Totals {
  grow::Growth growth;
};

Grown grow_trace(const GrowRequest& request, Observer& observer);
Json as_json(const Grown& grown);

}  // namespace foresim::api
