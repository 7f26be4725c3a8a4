#include "cli/parameters.hpp"

#include <absl/strings/str_split.h>

namespace foresim::cli {
namespace {

class ListedArguments final : public Arguments {
 public:
  std::vector<Parameter> parameters;

  void add(const std::string& names, const std::string& value_name, Target target, const std::string& help,
           Need need) override {
    parameters.push_back({.names = absl::StrSplit(names, ','),
                          .value_name = value_name,
                          .help = help,
                          .required = need == Need::required,
                          .takes_value = !std::holds_alternative<bool*>(target),
                          .repeats = std::holds_alternative<std::vector<std::string>*>(target)});
  }
};

}  // namespace

std::vector<Parameter> parameters_of(const CommandEntry& entry) {
  ListedArguments arguments;
  entry.make()->declare(arguments);
  return arguments.parameters;
}

}  // namespace foresim::cli
