// What a page needs of a trace's frames and profiles: a name for each stretch of computing, and the call tree
// from which it makes a flame graph.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "trace/definitions.hpp"

namespace foresim::web {

// The one that has the most of a profile. Its name is empty if none is known.
struct MainFunction {
  std::string name;
  std::uint32_t percent = 0;
};

// By Call::profile.
std::vector<MainFunction> main_functions_in(const trace::Definitions& definitions);

nlohmann::json main_function_json(const MainFunction& function);
// CallTree in viewer/src/data/call_tree.ts. It has only the frames that lead to a sample.
nlohmann::json call_tree_json(const trace::Definitions& definitions);

}  // namespace foresim::web
