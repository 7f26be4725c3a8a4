#include "cli/scaling_arguments.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <cmath>

#include "errors/input_error.hpp"
#include "errors/suggestion.hpp"
#include "units/typed_text.hpp"

namespace foresim::cli {
namespace {

constexpr std::size_t longest_list = 1000;
constexpr double largest_size = 1e30;

}  // namespace

std::vector<std::string> split_list(const std::string& text) {
  return absl::StrSplit(text, absl::ByAnyChar(",; \t\r\n"), absl::SkipEmpty());
}

std::vector<double> parse_sizes(const char* option, const std::string& text) {
  std::vector<double> numbers;
  for (const std::string& word : split_list(text)) {
    if (word.size() == 3 && word[0] == '0' && word[1] != '.')
      throw InputError(R"({}: a comma parts two numbers, so "{}" has "{}"; write thousands as 1000)", option,
                       text, word);
    double& number = numbers.emplace_back();
    if (!absl::SimpleAtod(word, &number) || !(number > 0 && number <= largest_size))
      throw InputError(R"({}: "{}" is not a number above 0 and up to {}; give a list such as 2,4,8)", option,
                       word, largest_size);
  }
  if (numbers.size() > longest_list) throw InputError("{} takes at most {} numbers", option, longest_list);
  return numbers;
}

std::vector<double> parse_counts(const char* option, const std::string& text) {
  std::vector<double> counts = api::rising_and_distinct(parse_sizes(option, text));
  for (const double count : counts) {
    if (count != std::floor(count) || count > trace::max_ranks)
      throw InputError("{}: {} is not a whole number of ranks from 1 to {}", option, count, trace::max_ranks);
  }
  return counts;
}

void declare_trace_set(Arguments& arguments, api::TraceSet& traces, const std::string& help, Need need) {
  arguments.add("TRACE", "", &traces.paths, help, need);
  declare_trace_format(arguments, traces.format);
  arguments.add("--same-program", "", &traces.same_program,
                "Take the traces as runs of one program and problem, however they differ", Need::optional);
}

void declare_platforms(Arguments& arguments, std::vector<std::string>& names, api::SimulationSetup& setup,
                       const std::string& help) {
  arguments.add("-p,--platform", "PLATFORM", &names, help + "; repeat it to compare several", Need::optional);
  declare_simulation(arguments, setup);
}

void EfficiencyArgument::declare(Arguments& arguments) {
  arguments.add("--efficiency", "FRACTION", &fraction,
                "The efficiency that the isoefficiency keeps (default: 0.8)", Need::optional);
}

double EfficiencyArgument::value() const {
  const double wanted = fraction.value_or(scaling::Questions{}.efficiency);
  if (!(wanted > 0 && wanted < 1))
    throw InputError("--efficiency takes a fraction between 0 and 1, such as 0.8");
  return wanted;
}

void QuestionArguments::declare(Arguments& arguments) {
  arguments.add("--predict-ranks", "N,N,...", &ranks,
                "The counts to predict (default: 2, 4 and 8 times the most that ran)", Need::optional);
  arguments.add("--predict-sizes", "N,N,...", &sizes,
                "Problem sizes to predict, from runs at three sizes or more", Need::optional);
  arguments.add("--scaling", "KIND", &kind,
                "strong or weak; by default it is judged from each rank's computing", Need::optional);
  efficiency.declare(arguments);
  arguments.add("--steps", "N", &steps,
                "Give all times for so many steps of the main loop (default: as recorded)", Need::optional);
  scope.declare(arguments);
}

scaling::Questions QuestionArguments::questions() const {
  scaling::Questions asked{.ranks = parse_counts("--predict-ranks", ranks),
                           .sizes = api::rising_and_distinct(parse_sizes("--predict-sizes", sizes)),
                           .efficiency = efficiency.value()};
  asked.scaling = parse_scaling(kind);
  return asked;
}

std::optional<grow::Scaling> parse_scaling(const std::string& kind) {
  if (kind.empty()) return std::nullopt;
  const std::string name = lower_case(kind);
  if (name != "strong" && name != "weak")
    throw InputError(R"(--scaling: unknown kind "{}"; {})", kind, suggest(name, {"strong", "weak"}));
  return name == "weak" ? grow::Scaling::weak : grow::Scaling::strong;
}

}  // namespace foresim::cli
