#include "sim/network/model.hpp"

#include <array>

#include "errors/input_error.hpp"
#include "errors/suggestion.hpp"

namespace foresim::sim {

ModelMaker find_model(const std::string& name) {
  constexpr std::array<std::pair<std::string_view, ModelMaker>, 3> models{{
      {"flit", make_flit_model},
      {"flow", make_flow_model},
      {"latency", make_latency_model},
  }};
  std::vector<std::string_view> names;
  for (const auto& [known, maker] : models) {
    if (known == name) return maker;
    names.push_back(known);
  }
  throw InputError("this Foresim has no network model \"{}\"; {}", name, suggest(name, names));
}

}  // namespace foresim::sim
