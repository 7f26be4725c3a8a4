#include "formats/import/mpi_functions.hpp"

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "units/typed_text.hpp"

namespace foresim::formats {
namespace {

std::vector<MpiFunction> recorded_functions() {
  using trace::Action;
  using trace::Collective;
  using trace::Flag;
  using Form = MpiFunction::Form;
  return {
#define FORESIM_MPI(prefix, function, arity, its_kind, its_handler, ...) \
  {.name = #prefix #function, .kind = trace::Kind::its_kind, .handler = #its_handler, __VA_ARGS__},
#include "record/mpi_calls.def"
  };
}

}  // namespace

bool MpiFunction::needs_description() const {
  using trace::Kind;
  if (handler == "unmodelled") return true;
  if (form == Form::persistent || form == Form::poll || handler == "plain" || handler == "free_communicator")
    return false;
  return kind == Kind::collective || kind == Kind::communicator || kind == Kind::one_sided;
}

const MpiFunction* find_mpi_function(std::string_view name) {
  static const auto by_name = [] {
    absl::flat_hash_map<std::string, MpiFunction> functions;
    for (const MpiFunction& function : recorded_functions()) {
      if (function.handler != "hidden" && function.handler != "free_type")
        functions[lower_case(function.name)] = function;
    }
    return functions;
  }();
  const auto found = by_name.find(lower_case(name.substr(0, name.find_last_not_of("_() ") + 1)));
  return found == by_name.end() ? nullptr : &found->second;
}

bool is_mpi_name(std::string_view name) {
  const std::string start = lower_case(name.substr(0, 5));
  return start.starts_with("mpi_") || start == "mpix_";
}

}  // namespace foresim::formats
