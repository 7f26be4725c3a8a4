#include "api/sweep.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "api/outputs.hpp"
#include "diagnostics/json.hpp"
#include "errors/input_error.hpp"
#include "sweep/summary.hpp"

namespace foresim::api {
namespace {

constexpr std::int64_t most_jobs = 4096;

std::string in_round_figures(double seconds) {
  if (seconds < 90) return fmt::format("{:.0f} s", std::ceil(seconds));
  return seconds < 5400 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::string describe_counts(const sweep::PointCounts& counts) {
  return fmt::format(
      "{} of {} points{}{}", counts.ended, counts.total,
      counts.failed > 0 ? fmt::format(", {} failed", counts.failed) : "",
      counts.seconds_left ? ", about " + in_round_figures(*counts.seconds_left) + " left" : "");
}

class SweepFiles {
 public:
  explicit SweepFiles(const SweepRequest& request)
      : folder_(request.folder), inputs_(Inputs{request.traces.paths}.add(request.platforms)) {
    const std::set<std::string> of_files{".csv", ".json", ".html", ".fsim"};
    if (folder_.empty() ||
        (of_files.contains(folder_.extension()) && !std::filesystem::is_directory(folder_))) {
      throw InputError("-o {}: name a folder, which then gets results.csv, results.json and report.html",
                       request.folder);
    }
    if (std::filesystem::is_directory(folder_)) claim_all();
  }

  std::filesystem::path report() const { return folder_ / "report.html"; }

  void write(const sweep::Results& results) const {
    claim_all();
    // The page is the likeliest to fill a disk, and the earlier tables then stay beside the earlier page.
    StagedFile table(folder_ / "results.csv");
    StagedFile data(folder_ / "results.json");
    table.write(sweep::to_csv(results));
    data.write(text_of(sweep::to_json(results)));
    PageOutput(report(), {}).write(sweep::for_report(results), results.diagnostics);
    table.commit();
    data.commit();
  }

 private:
  void claim_all() const {
    claim(folder_ / "results.csv", sweep::kind_of_csv(), inputs_.paths);
    claim(folder_ / "results.json", sweep::kind_of_json(), inputs_.paths);
    claim_page(report(), inputs_);
  }

  std::filesystem::path folder_;
  Inputs inputs_;
};

sweep::Experiment open_experiment(const SweepRequest& request, Observer& observer) {
  const Stage stage(observer, "reading the traces");
  std::vector<sweep::Axis> axes(request.varied.size());
  std::ranges::transform(request.varied, axes.begin(), sweep::parse_axis);
  const auto& [paths, format] = request.traces;
  return {{labels_of(paths), labels_of(request.platforms), axes},
          {paths, format, request.platforms, request.setup.overrides, request.setup.options}};
}

sweep::Results results_of(const sweep::Experiment& experiment, sweep::Harvest& harvest,
                          const std::filesystem::path& folder) {
  const sweep::Grid& grid = experiment.grid();
  sweep::Results results{grid};
  for (std::size_t point = 0; point < grid.size(); point += grid.stride(sweep::Grid::trace_axis)) {
    results.ranks.push_back(experiment.ranks(point));
    results.whole.push_back(experiment.is_whole(point));
  }
  for (auto& outcome : harvest.outcomes) results.outcomes.push_back(std::move(*outcome));
  results.diagnostics = results.diagnostics_of_points();
  const std::size_t foreign = std::ranges::count_if(results.outcomes, [&](const sweep::Outcome& outcome) {
    return !outcome.failed() && outcome.simulator != experiment.simulator();
  });
  if (foreign > 0) {
    results.diagnostics.push_back(Diagnostic::warning(
        "other_build",
        fmt::format("another build of Foresim simulated {} of these points; to redo them, remove {}", foreign,
                    (folder / "points").string()),
        foreign));
  }
  return results;
}

}  // namespace

Swept run_sweep(const SweepRequest& request, Observer& observer) {
  if (request.jobs && (*request.jobs < 1 || *request.jobs > most_jobs))
    throw InputError("--jobs takes a number from 1 to {}", most_jobs);
  const SweepFiles files(request);
  const sweep::Experiment experiment = open_experiment(request, observer);
  sweep::Share share = sweep::find_share(request.share, request.folder);
  if (request.jobs) share.cores = *request.jobs;
  const sweep::Store store(request.folder);
  const bool is_first = share.rank.index == 0;
  if (const auto& refusals = experiment.refusals(); is_first && !refusals.empty()) {
    observer.notify(fmt::format("{} of {} points have no valid platform, and are left out: {}",
                                refusals.size(), experiment.grid().size(), refusals.begin()->second));
  }

  const Stage stage(observer);
  sweep::Harvest harvest = sweep::run_share(experiment, store, share, [&](const sweep::PointCounts& counts) {
    if (is_first) stage.advance(describe_counts(counts));
  });
  Swept swept{.rank = share.rank,
              .counts = harvest.progress,
              .simulated = harvest.simulated,
              .stopped_by = harvest.stop_signal};
  if (swept.stopped_by != 0 || !is_first) return swept;
  swept.pending = sweep::gather(experiment, store, harvest);
  if (swept.pending > 0) {
    swept.diagnostics.push_back(Diagnostic::info(
        "points_pending",
        fmt::format("{} of {} points are left to other tasks; the last to end writes the results to {}",
                    swept.pending, experiment.grid().size(), request.folder),
        swept.pending));
    return swept;
  }
  swept.diagnostics = swept.results.emplace(results_of(experiment, harvest, request.folder)).diagnostics;
  files.write(*swept.results);
  swept.report = files.report();
  return swept;
}

Json as_json(const Swept& swept) {
  if (swept.results) return sweep::to_json(*swept.results);
  return with_diagnostics(Json{{"format_version", sweep::format_version}, {"pending", swept.pending}},
                          swept.diagnostics);
}

}  // namespace foresim::api
