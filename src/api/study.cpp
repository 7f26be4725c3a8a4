#include <absl/strings/str_replace.h>

#include <algorithm>
#include <set>

#include "api/scale.hpp"
#include "errors/input_error.hpp"

namespace foresim::api {
namespace {

// Every recording is open at once, and a process may usually open 1024 files.
constexpr std::int64_t most_recordings = 900;

struct PlannedRun {
  scaling::Setting setting;
  std::string label;
  Job job;
};

void check_plan_of(const StudyRequest& request) {
  const auto job_has = [&](std::string_view placeholder) {
    return std::ranges::any_of(request.job.command, [&](const std::string& word) {
      return word.find(placeholder) != std::string::npos;
    });
  };
  if (request.ranks.empty()) throw InputError("--ranks takes a list such as 2,4,8,16");
  if (!job_has("{p}"))
    throw InputError("the job has no {{p}} for the number of ranks, as in: -- mpirun -np {{p}} ./app");
  if (job_has("{n}") == request.sizes.empty()) {
    throw InputError(
        "--sizes goes with an {{n}} in the job, as in: --sizes 256,512,1024 -- mpirun -np {{p}} ./app {{n}}");
  }
  if (request.repeats < 1) throw InputError("--repeat takes a number from 1 up");
  if (request.repeats >
      most_recordings / (std::ssize(request.ranks) * std::max<std::int64_t>(std::ssize(request.sizes), 1)))
    throw InputError("a study makes at most {} recordings; give fewer counts, sizes or repeats",
                     most_recordings);
  std::set<double> sizes;
  for (const StudyRequest::Size& size : request.sizes) {
    if (!sizes.insert(size.value).second)
      throw InputError("--sizes has a size twice; for repeats use --repeat");
  }
}

PlannedRun plan_run(const Job& job, double count, const StudyRequest::Size& size, std::int64_t repeat) {
  const std::string ranks = fmt::format("{:.0f}", count);
  PlannedRun run{.setting = {count, size.value}, .label = "p" + ranks, .job = job};
  if (!size.spelling.empty()) run.label += "-n" + size.spelling;
  if (repeat > 1) run.label += fmt::format("-run{}", repeat);
  for (std::string& word : run.job.command)
    absl::StrReplaceAll({{"{p}", ranks}, {"{n}", size.spelling}}, &word);
  return run;
}

// Repeats lie far apart, so that a passing load on the machine spoils only one of them.
std::vector<PlannedRun> plan_of(const StudyRequest& request) {
  check_plan_of(request);
  std::vector<PlannedRun> plan;
  for (std::int64_t repeat = 1; repeat <= request.repeats; ++repeat) {
    for (const auto& size : request.sizes.empty() ? std::vector<StudyRequest::Size>(1) : request.sizes) {
      for (const double count : rising_and_distinct(request.ranks))
        plan.push_back(plan_run(request.job, count, size, repeat));
    }
  }
  return plan;
}

Draft& record_planned(JobFolder& folder, const PlannedRun& run, Diagnostics& remarks) {
  Draft& draft = folder.record(run.job, remarks);
  if (const trace::Rank ranks = trace::Reader(draft.path()).definitions().ranks; ranks != run.setting.ranks) {
    throw InputError(
        "the job for {} ranks ran on {}; put {{p}} where the launcher takes the count, and use the "
        "launcher of the program's own MPI library",
        run.setting.ranks, ranks);
  }
  return draft;
}

}  // namespace

Studied study(const StudyRequest& request, Observer& observer) {
  const std::vector<platform::Platform> platforms = request.setup.load_all(request.platforms);
  const std::vector<PlannedRun> plan = plan_of(request);
  std::vector<scaling::Setting> settings(plan.size());
  std::ranges::transform(plan, settings.begin(), &PlannedRun::setting);
  scaling::check_answerable(settings, request.questions, !platforms.empty());
  request.parts.check();
  for (const platform::Platform& platform : platforms)
    platform::lay_out(platform, static_cast<trace::Rank>(settings.back().ranks));
  JobFolder::Traces labels;
  for (const PlannedRun& run : plan) labels[run.label] = trace::Provenance::recorded;
  JobFolder folder(request.folder, labels, Inputs{request.platforms}.add(platforms).add(request.job.command),
                   observer);

  Diagnostics remarks;
  std::vector<Draft*> drafts;
  for (const PlannedRun& run : plan) {
    observer.announce(fmt::format("recording {}, {} of {}", run.label, drafts.size() + 1, plan.size()));
    drafts.push_back(&record_planned(folder, run, remarks));
  }
  append(remarks, folder.settle("study"));
  TraceSet traces{.same_program = true};
  for (const PlannedRun& run : plan) {
    drafts[traces.paths.size()]->move_to(folder.trace(run.label));
    traces.paths.push_back(folder.trace(run.label));
    if (!request.sizes.empty()) traces.sizes.push_back(run.setting.size);
  }

  ScalingRuns runs = load_runs(traces, platforms, request.setup.options, request.parts, observer);
  append(runs.diagnostics, remarks);
  Studied studied{scale(runs, request.questions, request.parts, observer), folder.report(), traces.paths};
  PageOutput(studied.report, {}).write(studied.findings, studied.diagnostics);
  return studied;
}

}  // namespace foresim::api
