#include <algorithm>

#include "api/scale.hpp"
#include "diagnostics/merger.hpp"
#include "errors/input_error.hpp"
#include "scaling/platform_constants.hpp"
#include "scaling/tabulation_findings.hpp"

namespace foresim::api {
namespace {

scaling::Grid filled_grid(scaling::Grid grid, const scaling::Formula& formula,
                          const std::vector<scaling::Run>& runs) {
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
std::vector<scaling::Run> runs_for(const std::string& platform, const ScalingRuns& runs) {
  std::vector<scaling::Run> chosen;
  std::ranges::copy_if(runs.given, std::back_inserter(chosen),
                       [&](const scaling::Run& run) { return run.platform != platform; });
  std::ranges::copy_if(runs.simulated, std::back_inserter(chosen),
                       [&](const scaling::Run& run) { return run.platform == platform; });
  return merge_repeats(chosen);
}

}  // namespace

Tabulated tabulate(const FormulaRequest& request, Observer& observer) {
  const scaling::Formula formula(request.formula);
  for (const auto& [name, value] : request.constants) {
    if (!formula.names().contains(name)) throw InputError(R"(--let: the formula has no "{}")", name);
  }
  const std::vector<platform::Platform> platforms = request.setup.load_all(request.platforms);
  const PageOutput page(request.page, Inputs{request.traces.paths}.add(request.platforms).add(platforms));
  const ScalingRuns runs = load_runs(request.traces, platforms, request.setup.options, {}, observer);
  const scaling::Grid grid = filled_grid(request.grid, formula, runs.studied());

  Tabulated result{
      .formula = formula.text(), .uses_size = formula.uses_size(), .diagnostics = runs.diagnostics};
  if (const std::string why = why_crowded(runs.given); !why.empty())
    result.diagnostics.push_back(Diagnostic::warning("crowded_runs", why));
  std::vector<scaling::Tabulation>& tables = result.tabulations;
  if (platforms.empty()) {
    tables.push_back(scaling::tabulate(formula, "", request.constants, grid, merge_repeats(runs.given)));
    append(result.diagnostics, tables.back().diagnostics);
  }
  DiagnosticMerger merger("platform");
  for (const platform::Platform& platform : platforms) {
    scaling::Constants constants = request.constants;
    constants.merge(scaling::constants_of(platform, request.word));
    tables.push_back(
        scaling::tabulate(formula, platform.name, constants, grid, runs_for(platform.name, runs)));
    // A simulation has told the platform's own.
    Diagnostics said =
        runs.simulated.empty() ? scaling::diagnostics_of_constants(platform, formula.names()) : Diagnostics{};
    append(said, tables.back().diagnostics);
    merger.add(platform.name, platform.name, said);
  }
  append(result.diagnostics, merger.merged());
  result.findings = findings_of(formula, tables);
  page.write(result.findings, result.diagnostics);
  return result;
}

}  // namespace foresim::api
