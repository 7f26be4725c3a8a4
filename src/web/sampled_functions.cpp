#include "web/sampled_functions.hpp"

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "analysis/program_functions.hpp"

namespace foresim::web {

std::vector<MainFunction> main_functions_in(const trace::Definitions& definitions) {
  const analysis::ProgramFunctions functions(definitions);
  std::vector<MainFunction> found(definitions.profiles.size() + 1);
  for (std::uint32_t profile = 1; profile < found.size(); ++profile) {
    const auto [function, share] = functions.shares_in(profile).front();
    found[profile] = {functions.name_of(function), static_cast<std::uint32_t>(std::lround(100 * share))};
  }
  return found;
}

nlohmann::json main_function_json(const MainFunction& function) {
  if (function.name.empty()) return nullptr;
  return {{"name", function.name}, {"percent", function.percent}};
}

// Frames that differ only in their lines become one node.
nlohmann::json call_tree_json(const trace::Definitions& definitions) {
  using nlohmann::json;
  std::vector<bool> is_used(definitions.frames.size() + 1);
  for (const trace::Profile& profile : definitions.profiles) {
    for (const trace::Samples& samples : profile) is_used[samples.frame] = true;
  }
  for (std::size_t frame = definitions.frames.size(); frame > 0; --frame) {
    if (is_used[frame]) is_used[definitions.frames[frame - 1].caller] = true;
  }

  const analysis::ProgramFunctions functions(definitions);
  json nodes = json::array();
  std::map<std::pair<std::size_t, analysis::FunctionId>, std::size_t> numbers;
  std::vector<std::size_t> node_of(is_used.size());
  for (std::uint32_t frame = 1; frame < is_used.size(); ++frame) {
    const std::size_t caller = node_of[definitions.frames[frame - 1].caller];
    const analysis::FunctionId function = functions.function_of(frame);
    node_of[frame] = caller;
    if (!is_used[frame] || function == analysis::no_function) continue;
    const auto [node, added] = numbers.try_emplace({caller, function}, nodes.size() + 1);
    if (added) nodes.push_back(json::array({functions.name_of(function), caller}));
    node_of[frame] = node->second;
  }

  json profiles = json::array();
  for (const trace::Profile& profile : definitions.profiles) {
    json& list = profiles.emplace_back(json::array());
    for (const auto [frame, count] : profile) list.push_back({node_of[frame], count});
  }
  return {{"nodes", std::move(nodes)}, {"profiles", std::move(profiles)}};
}

}  // namespace foresim::web
