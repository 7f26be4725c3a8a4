// How commands print a run's totals, as text and as JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "trace/summary.hpp"

namespace foresim::cli {

using Json = nlohmann::ordered_json;

// To standard output: indented, or on one line. Bytes that are not UTF-8 become U+FFFD.
void print_json(const Json& value);
void print_json_line(const Json& value);

// To standard error.
void print_warnings(const std::vector<std::string>& warnings);

// One line of a list of facts, with the values in a column.
void print_fact(const std::string& label, const std::string& value);

// The object `json`, and then compute_s and the other parts.
Json split_as_json(const trace::TimeSplit& split, Json json);
// runtime_s and its parts.
Json times_as_json(const trace::Summary& summary);

Json summary_as_json(const trace::Definitions& definitions, const trace::Summary& summary);
void print_summary(const trace::Definitions& definitions, const trace::Summary& summary);

}  // namespace foresim::cli
