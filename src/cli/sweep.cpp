#include <algorithm>
#include <cmath>
#include <csignal>
#include <set>

#include "cli/activity.hpp"
#include "cli/command.hpp"
#include "cli/open_trace.hpp"
#include "cli/progress_line.hpp"
#include "cli/results.hpp"
#include "cli/simulation_arguments.hpp"
#include "cli/trace_labels.hpp"
#include "errors/input_error.hpp"
#include "findings/text.hpp"
#include "sweep/runner.hpp"
#include "sweep/summary.hpp"
#include "web/findings_report.hpp"

namespace foresim::cli {
namespace {

constexpr std::int64_t most_jobs = 4096;

std::string in_round_figures(double seconds) {
  if (seconds < 90) return fmt::format("{:.0f} s", std::ceil(seconds));
  return seconds < 5400 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::string describe_progress(const sweep::Progress& progress) {
  return fmt::format(
      "{} of {} points{}{}", progress.ended, progress.total,
      progress.failed > 0 ? fmt::format(", {} failed", progress.failed) : "",
      progress.seconds_left ? ", about " + in_round_figures(*progress.seconds_left) + " left" : "");
}

std::vector<std::string> labels_of(const std::vector<std::string>& paths) {
  std::vector<std::string> labels;
  labels.reserve(paths.size());
  for (const std::string& path : paths) labels.push_back(label_among(path, paths));
  return labels;
}

class Sweep final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("TRACE", "", &traces_, "The runs to replay", Need::required);
    declare_trace_format(arguments, format_);
    arguments.add("-p,--platform", "PLATFORM", &platforms_,
                  "A preset's name or a platform file; repeat it to sweep over several", Need::required);
    arguments.add("--vary", "KEY=V1,V2,...", &varied_,
                  "A platform key, or model, and its values; repeat it for a grid of at most 100000 points",
                  Need::optional);
    simulation_.declare(arguments);
    arguments.add("-o,--output", "DIR", &output_,
                  "The folder for the results, from which a sweep also resumes (default: foresim-sweep)",
                  Need::optional);
    arguments.add("-j,--jobs", "N", &jobs_, "Points to simulate at once; by default one a core",
                  Need::optional);
    arguments.add("--share", "I/N", &share_,
                  "Do the Ith of N shares of the points; mpirun, srun and Slurm's arrays need no such option",
                  Need::optional);
    arguments.add("--csv", "", &csv_, "Print the result as CSV", Need::optional);
    arguments.json_flag(json_);
  }

  int run() override {
    check_options();
    sweep::Share share = sweep::find_share(share_);
    if (jobs_) share.cores = *jobs_;
    const sweep::Experiment experiment = while_showing("reading the traces", [&] {
      return sweep::Experiment(make_grid(),
                               {traces_, format_, platforms_, simulation_.overrides, simulation_.options});
    });
    const sweep::Store store(output_);
    // The other ranks end with status 0 whatever their points do, or mpirun would end the first one too.
    const bool speaks = share.rank.index == 0;
    if (speaks && !experiment.refusals().empty()) {
      print_warnings({fmt::format("{} of {} points have no valid platform, and are left out: {}",
                                  experiment.refusals().size(), experiment.grid().size(),
                                  experiment.refusals().begin()->second)});
    }

    sweep::Harvest harvest = run_with_counter(experiment, store, share);
    if (harvest.stop_signal != 0) {
      if (speaks)
        fmt::print(stderr, "foresim: stopped after {} of {} points; the same command goes on from there\n",
                   harvest.progress.ended, harvest.progress.total);
      std::signal(harvest.stop_signal, SIG_DFL);
      std::raise(harvest.stop_signal);
    }
    print_effort(harvest, share);
    if (!speaks) return 0;
    if (const std::size_t missing = sweep::gather(experiment, store, harvest); missing > 0) {
      fmt::print(
          stderr,
          "foresim: {} of {} points are left to other tasks; the last to end writes the results to {}\n",
          missing, experiment.grid().size(), output_);
      if (json_) fmt::print("{{\"format_version\": {}, \"pending\": {}}}\n", sweep::format_version, missing);
      return harvest.progress.failed > 0 ? 1 : 0;
    }
    return report(experiment, harvest);
  }

 private:
  void check_options() const {
    if (jobs_ && (*jobs_ < 1 || *jobs_ > most_jobs))
      throw InputError("--jobs takes a number from 1 to {}", most_jobs);
    if (csv_ && json_) throw InputError("choose --csv or --json; the folder of -o gets both");
    const std::set<std::string> of_files{".csv", ".json", ".html", ".fsim"};
    if (output_.empty() || (of_files.contains(std::filesystem::path(output_).extension()) &&
                            !std::filesystem::is_directory(output_))) {
      throw InputError("-o {}: name a folder, which then gets results.csv, results.json and report.html",
                       output_);
    }
    std::vector<std::string> inputs = traces_;
    inputs.insert(inputs.end(), platforms_.begin(), platforms_.end());
    for (const char* name : {"results.csv", "results.json", "report.html"})
      refuse_to_overwrite(in_output(name), inputs);
  }

  sweep::Grid make_grid() const {
    std::vector<sweep::Axis> axes;
    axes.reserve(varied_.size());
    for (const std::string& text : varied_) axes.push_back(sweep::parse_axis(text));
    return {labels_of(traces_), labels_of(platforms_), axes};
  }

  std::filesystem::path in_output(const char* name) const { return std::filesystem::path(output_) / name; }

  static sweep::Harvest run_with_counter(const sweep::Experiment& experiment, const sweep::Store& store,
                                         const sweep::Share& share) {
    ProgressLine line;
    return sweep::run_share(experiment, store, share, [&](const sweep::Progress& progress) {
      if (share.rank.index == 0) line.update(describe_progress(progress));
    });
  }

  void print_effort(const sweep::Harvest& harvest, const sweep::Share& share) const {
    if (share.rank.index > 0) return;
    const std::size_t reused = harvest.progress.reused;
    fmt::print(stderr, "foresim: simulated {} of {} points{}{}\n", harvest.simulated, harvest.progress.total,
               share.rank.count > 1 ? fmt::format(" on the first of {} ranks", share.rank.count) : "",
               reused > 0 ? fmt::format(", and found {} in {}", reused, output_) : "");
  }

  void write_files(const sweep::Results& results, const std::string& csv, const std::string& json) const {
    // The page is the likeliest to fill a disk, and the earlier tables then stay beside the earlier page.
    StagedFile table(in_output("results.csv"));
    StagedFile data(in_output("results.json"));
    StagedFile page(in_output("report.html"));
    table.write(csv);
    data.write(json);
    web::write_findings_report(sweep::for_report(results), page);
    table.commit();
    data.commit();
  }

  int report(const sweep::Experiment& experiment, sweep::Harvest& harvest) const {
    const sweep::Grid& grid = experiment.grid();
    sweep::Results results{grid};
    for (std::size_t point = 0; point < grid.size(); point += grid.stride(sweep::Grid::trace_axis))
      results.ranks.push_back(experiment.ranks(point));
    for (auto& outcome : harvest.outcomes) results.outcomes.push_back(std::move(*outcome));
    const std::string csv = sweep::to_csv(results);
    const std::string json = sweep::to_json_text(results);
    write_files(results, csv, json);

    print_warnings(results.warnings());
    const auto foreign = std::ranges::count_if(results.outcomes, [&](const sweep::Outcome& outcome) {
      return !outcome.failed() && outcome.simulator != experiment.simulator();
    });
    if (foreign > 0) {
      print_warnings(
          {fmt::format("another build of Foresim simulated {} of these points; to redo them, remove {}",
                       foreign, in_output("points").string())});
    }
    if (json_ || csv_) {
      fmt::print("{}", json_ ? json : csv);
    } else {
      fmt::print("{}\nThe charts are in {}, beside results.csv and results.json\n",
                 findings::to_text(sweep::for_terminal(results)), in_output("report.html").string());
    }
    std::fflush(stdout);
    for (const std::string& error : results.errors()) fmt::print(stderr, "foresim: failed: {}\n", error);
    return results.failures() > 0 ? 1 : 0;
  }

  std::vector<std::string> traces_;
  std::string format_;
  std::vector<std::string> platforms_;
  std::vector<std::string> varied_;
  SimulationArguments simulation_;
  std::string output_ = "foresim-sweep";
  std::optional<std::int64_t> jobs_;
  std::string share_;
  bool csv_ = false;
  bool json_ = false;
};

const Registration<Sweep> sweep_registration{
    "sweep", "Simulate traces on every combination of some platform settings",
    "foresim sweep run.fsim --platform ethernet-1g --vary network.bandwidth=1Gbit/s,10Gbit/s --vary "
    "nodes.cores=1,4,16"};

}  // namespace
}  // namespace foresim::cli
