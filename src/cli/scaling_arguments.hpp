// The arguments that `scale`, `study` and `formula` share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/scale.hpp"
#include "cli/shared_arguments.hpp"

namespace foresim::cli {

// Lists such as "2,4,8", which may be empty. Whatever is wrong throws InputError, naming the option.
std::vector<std::string> split_list(const std::string& text);
std::vector<double> parse_sizes(const char* option, const std::string& text);   // in the order given
std::vector<double> parse_counts(const char* option, const std::string& text);  // rising, each once

std::optional<grow::Scaling> parse_scaling(const std::string& kind);

void declare_trace_set(Arguments& arguments, api::TraceSet& traces, const std::string& help, Need need);
void declare_platforms(Arguments& arguments, std::vector<std::string>& names, api::SimulationSetup& setup,
                       const std::string& help);

struct EfficiencyArgument {
  std::optional<double> fraction;

  void declare(Arguments& arguments);
  double value() const;
};

struct QuestionArguments {
  std::string ranks;
  std::string sizes;
  std::string kind;
  EfficiencyArgument efficiency;
  ScopeArguments scope;
  std::optional<std::int64_t> steps;

  void declare(Arguments& arguments);
  scaling::Questions questions() const;
};

}  // namespace foresim::cli
