#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/output_folder.hpp"
#include "cli/progress_line.hpp"
#include "cli/scaling_arguments.hpp"
#include "cli/scaling_results.hpp"
#include "errors/input_error.hpp"
#include "scaling/study_findings.hpp"
#include "trace/reader.hpp"
#include "web/findings_report.hpp"

namespace foresim::cli {
namespace {

// Every recording is open at once, and a process may usually open 1024 files.
constexpr std::int64_t most_recordings = 900;

struct PlannedRun {
  scaling::Setting setting;
  std::string label;
  std::vector<std::string> job;
};

class Study final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("--ranks", "N,N,...", &ranks_, "The counts to record, each in place of {p} in the job",
                  Need::required);
    arguments.add("--sizes", "N,N,...", &sizes_, "Problem sizes to record at each count, in place of {n}",
                  Need::optional);
    arguments.add("--repeat", "N", &repeats_, "Record each so many times, and take the median",
                  Need::optional);
    platforms_.declare(arguments, "Simulate each recording on this preset or platform file");
    questions_.declare(arguments);
    job_.declare(arguments);
  }

  int run() override {
    // Whatever can be wrong with the call is found before the jobs spend any time.
    const scaling::Questions questions = questions_.questions();
    const std::vector<platform::Platform> platforms = platforms_.load();
    const std::vector<PlannedRun> plan = make_plan();
    check(plan, questions, platforms);
    OutputFolder folder(job_);
    StagedFile report(folder.report());

    TraceSet traces{.same_program = true};
    for (const PlannedRun& run : plan) {
      announce_step(fmt::format("recording {}, {} of {}", run.label, traces.paths.size() + 1, plan.size()));
      traces.paths.push_back(record(folder, run));
      if (!sizes_.empty()) traces.sizes.push_back(run.setting.size);
    }
    StudyFiles files{.report = folder.report()};
    for (std::size_t index = 0; index < plan.size(); ++index) {
      folder.keep(traces.paths[index], plan[index].label);
      traces.paths[index] = folder.trace(plan[index].label);
    }
    files.traces = traces.paths;

    ScalingRuns runs = load_runs(traces, platforms, platforms_.simulation.options);
    if (const std::optional<std::string> other = folder.trace_other_than(traces.paths))
      runs.warnings.push_back(*other + " is not of this study; take care not to give both to foresim scale");
    const scaling::Study study = study_of(runs, questions);
    web::write_findings_report(findings_of(study), report);
    print_study(study, job_.json, &files);
    return 0;
  }

 private:
  bool job_has(std::string_view placeholder) const {
    return std::ranges::any_of(
        job_.job, [&](const std::string& word) { return word.find(placeholder) != std::string::npos; });
  }

  std::vector<PlannedRun> make_plan() const {
    const std::vector<double> counts = parse_counts("--ranks", ranks_);
    std::vector<double> sizes = parse_sizes("--sizes", sizes_);
    if (counts.empty()) throw InputError("--ranks takes a list such as 2,4,8,16");
    if (!job_has("{p}"))
      throw InputError("the job has no {{p}} for the number of ranks, as in: -- mpirun -np {{p}} ./app");
    if (job_has("{n}") == sizes.empty())
      throw InputError(
          "--sizes goes with an {{n}} in the job, as in: --sizes 256,512,1024 -- mpirun -np {{p}} ./app "
          "{{n}}");
    // The program gets a size as it was typed.
    std::vector<std::string> spellings = split_list(sizes_);
    if (sizes.empty()) {
      sizes = {1};
      spellings = {""};
    }
    const std::int64_t repeats = repeats_.value_or(1);
    if (repeats < 1) throw InputError("--repeat takes a number from 1 up");
    if (repeats > most_recordings / static_cast<std::int64_t>(counts.size() * sizes.size()))
      throw InputError("a study makes at most {} recordings; give fewer counts, sizes or repeats",
                       most_recordings);
    if (rising_and_distinct(sizes).size() < sizes.size())
      throw InputError("--sizes has a size twice; for repeats use --repeat");

    // Repeats lie far apart, so that a passing load on the machine spoils only one of them.
    std::vector<PlannedRun> plan;
    for (std::int64_t repeat = 1; repeat <= repeats; ++repeat) {
      for (std::size_t size = 0; size < sizes.size(); ++size) {
        for (const double ranks : counts)
          plan.push_back(plan_run({ranks, sizes[size]}, spellings[size], repeat));
      }
    }
    return plan;
  }

  PlannedRun plan_run(scaling::Setting setting, const std::string& size, std::int64_t repeat) const {
    const std::string ranks = fmt::format("{:.0f}", setting.ranks);
    PlannedRun run{.setting = setting, .label = "p" + ranks, .job = job_.job};
    if (!size.empty()) run.label += "-n" + size;
    if (repeat > 1) run.label += fmt::format("-run{}", repeat);
    for (std::string& word : run.job) absl::StrReplaceAll({{"{p}", ranks}, {"{n}", size}}, &word);
    return run;
  }

  static void check(const std::vector<PlannedRun>& plan, const scaling::Questions& questions,
                    const std::vector<platform::Platform>& platforms) {
    std::vector<scaling::Setting> settings(plan.size());
    std::ranges::transform(plan, settings.begin(), &PlannedRun::setting);
    scaling::check_answerable(settings, questions);
    for (const platform::Platform& platform : platforms)
      platform::lay_out(platform, static_cast<trace::Rank>(settings.back().ranks));
  }

  static std::string record(OutputFolder& folder, const PlannedRun& run) {
    std::string draft = folder.record(run.job);
    if (const trace::Rank ranks = trace::Reader(draft).definitions().ranks; ranks != run.setting.ranks) {
      throw InputError(
          "the job for {} ranks ran on {}; put {{p}} where the launcher takes the count, and use the "
          "launcher of the program's own MPI library",
          run.setting.ranks, ranks);
    }
    return draft;
  }

  std::string ranks_;
  std::string sizes_;
  std::optional<std::int64_t> repeats_;
  PlatformArguments platforms_;
  QuestionArguments questions_;
  JobArguments job_;
};

const Registration<Study> study_registration{
    "study", "Record an MPI job at several rank counts, and tell how it scales on other clusters",
    "foresim study --ranks 2,4,8,16 --platform ethernet-1g --predict-ranks 64 -- mpirun --oversubscribe -np "
    "{p} ./app"};

}  // namespace
}  // namespace foresim::cli
