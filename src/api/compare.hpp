// Holds runs of one job against a reference.
#pragma once

#include "analysis/comparison.hpp"
#include "api/json.hpp"
#include "api/open.hpp"

namespace foresim::api {

struct CompareRequest {
  TraceFiles traces;    // the reference first
  double drift = 0.02;  // the fraction of the reference's runtime at which two runs have drifted apart
  std::vector<std::string> limits;  // as given to --fail-above
};

struct Comparisons {
  std::string reference;
  std::vector<std::pair<std::string, analysis::Comparison>> others;  // each with its path
  Diagnostics diagnostics;
  bool passed = true;  // no limit is exceeded
};

Comparisons compare(const CompareRequest& request, Observer& observer);
Json as_json(const Comparisons& comparisons);

}  // namespace foresim::api
