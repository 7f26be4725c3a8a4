#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/command.hpp"
#include "cli/page_argument.hpp"
#include "cli/quantity_option.hpp"
#include "cli/results.hpp"
#include "cli/scaling_arguments.hpp"
#include "cli/scaling_results.hpp"
#include "errors/input_error.hpp"
#include "findings/text.hpp"
#include "scaling/platform_constants.hpp"
#include "scaling/tabulation_findings.hpp"
#include "web/findings_report.hpp"

namespace foresim::cli {
namespace {

// A plain number, or a time with its unit.
std::pair<std::string, double> parse_definition(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw InputError(R"(--let: "{}" has no "="; write it as tc=2ns or k=100)", text);
  const std::string name(absl::StripAsciiWhitespace(text.substr(0, equals)));
  const std::string value = text.substr(equals + 1);
  if (name == "n" || name == "p")
    throw InputError("--let: {} takes its values from {}", name, name == "n" ? "--sizes" : "--ranks");
  if (double number = 0; absl::SimpleAtod(value, &number) && std::isfinite(number)) return {name, number};
  return {name, to_seconds(quantity_of("--let " + name, value, parse_duration))};
}

class Formula final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("FORMULA", "", &text_,
                  "Seconds on p ranks for a problem of size n. A platform gives ts and tw between nodes, "
                  "ts_in and tw_in inside one, tc and cores",
                  Need::required);
    traces_.declare(arguments, "Runs to hold the formula against", Need::optional);
    platforms_.declare(arguments,
                       "Take the constants from this preset or platform file, and simulate the traces on it");
    arguments.add("--let", "NAME=VALUE", &definitions_, "Give a constant its value, as in tc=2ns or k=100",
                  Need::optional);
    arguments.add("--ranks", "N,N,...", &ranks_, "The values of p (default: the traces', or 2,4,...,1024)",
                  Need::optional);
    arguments.add("--sizes", "N,N,...", &sizes_,
                  "The values of n (default: 1e3,1e6,1e9); with traces, that of each, or one for all",
                  Need::optional);
    arguments.add("--word", "BYTES", &word_, "What tw is the time of (default: 8B)", Need::optional);
    efficiency_.declare(arguments);
    page_.declare(arguments);
    arguments.json_flag(json_);
  }

  int run() override {
    const scaling::Formula formula(text_);
    const scaling::Constants defined = parse_definitions(formula);
    const Bytes word = quantity_of("--word", word_, parse_bytes);
    std::vector<platform::Platform> platforms = platforms_.load();
    const auto page = page_.open(traces_.paths, platforms_.names);
    if (!traces_.paths.empty()) traces_.sizes = parse_sizes("--sizes", sizes_);
    ScalingRuns runs = load_runs(traces_, platforms, platforms_.simulation.options);
    const scaling::Grid grid = make_grid(formula, runs.simulated.empty() ? runs.given : runs.simulated);

    std::vector<scaling::Tabulation> tabulations;
    if (platforms.empty())
      tabulations.push_back(tabulate(formula, "", defined, grid, merge_repeats(runs.given)));
    for (const platform::Platform& platform : platforms) {
      scaling::Constants constants = defined;
      constants.merge(scaling::constants_of(platform, word));
      tabulations.push_back(tabulate(formula, platform.name, constants, grid, runs_for(platform.name, runs)));
    }

    std::vector<std::string>& warnings = runs.warnings;
    if (const std::string why = why_crowded(runs.given); !why.empty()) warnings.push_back(why);
    for (const scaling::Tabulation& tabulation : tabulations)
      warnings.insert(warnings.end(), tabulation.warnings.begin(), tabulation.warnings.end());
    print_warnings(warnings);
    if (page) web::write_findings_report(findings_of(formula, tabulations), *page);
    if (json_) {
      print_tabulations_as_json(formula, tabulations, warnings);
    } else {
      fmt::print("{}", findings::to_text(findings_of(formula, tabulations)));
    }
    return 0;
  }

 private:
  scaling::Constants parse_definitions(const scaling::Formula& formula) const {
    scaling::Constants defined;
    for (const std::string& text : definitions_) {
      const auto [name, value] = parse_definition(text);
      if (!formula.names().contains(name)) throw InputError(R"(--let: the formula has no "{}")", name);
      defined[name] = value;
    }
    return defined;
  }

  scaling::Grid make_grid(const scaling::Formula& formula, const std::vector<scaling::Run>& runs) const {
    scaling::Grid grid{parse_counts("--ranks", ranks_), parse_sizes("--sizes", sizes_), efficiency_.value()};
    for (const scaling::Run& run : runs) {
      if (formula.uses_size() && !run.size)
        throw InputError("the formula uses n; give the traces' problem size with --sizes");
      grid.sizes.push_back(run.setting().size);
      grid.counts.push_back(run.ranks);
    }
    if (grid.counts.empty()) grid.counts = {2, 4, 8, 16, 32, 64, 128, 256, 512, 1024};
    if (grid.sizes.empty()) grid.sizes = {1e3, 1e6, 1e9};
    grid.counts = rising_and_distinct(grid.counts);
    grid.sizes = formula.uses_size() ? rising_and_distinct(grid.sizes) : std::vector{1.0};
    return grid;
  }

  // The measured runs, and those simulated on the platform. An earlier simulation gives way to this one.
  static std::vector<scaling::Run> runs_for(const std::string& platform, const ScalingRuns& runs) {
    std::vector<scaling::Run> chosen;
    std::ranges::copy_if(runs.given, std::back_inserter(chosen),
                         [&](const scaling::Run& run) { return run.platform != platform; });
    std::ranges::copy_if(runs.simulated, std::back_inserter(chosen),
                         [&](const scaling::Run& run) { return run.platform == platform; });
    return merge_repeats(chosen);
  }

  std::string text_;
  TraceSet traces_;
  PlatformArguments platforms_;
  std::vector<std::string> definitions_;
  std::string ranks_;
  std::string sizes_;
  std::string word_ = "8B";
  EfficiencyArgument efficiency_;
  PageArgument page_;
  bool json_ = false;
};

const Registration<Formula> formula_registration{
    "formula", "Work out a model of a program that is not written yet",
    "foresim formula '2*n/p*tc + 6*(log2(p)-1)*(ts+tw)' --platform ethernet-1g --sizes 1e6,1e8 -o sum.html"};

}  // namespace
}  // namespace foresim::cli
