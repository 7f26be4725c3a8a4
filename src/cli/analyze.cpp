#include "analysis/analyze.hpp"

#include <fmt/core.h>

#include "analysis/what_if.hpp"
#include "cli/analysis_json.hpp"
#include "cli/command.hpp"
#include "cli/open_trace.hpp"
#include "cli/page_argument.hpp"
#include "cli/progress_line.hpp"
#include "cli/quantity_option.hpp"
#include "cli/results.hpp"
#include "cli/simulation_arguments.hpp"
#include "errors/input_error.hpp"
#include "findings/text.hpp"
#include "web/findings_report.hpp"

namespace foresim::cli {
namespace {

class Analyze final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("TRACE", "", &path_, "The run to explain", Need::required);
    declare_trace_format(arguments, format_);
    arguments.add("-p,--platform", "PLATFORM", &platform_name_,
                  "Explain the run that this preset or platform file would give", Need::optional);
    simulation_.declare(arguments);
    arguments.add("--region", "NAME", &region_, "Look only at the time in this region", Need::optional);
    arguments.add("--begin", "TIME", &begin_, "Look only from this time on, as in 200ms", Need::optional);
    arguments.add("--end", "TIME", &end_, "Look only up to this time", Need::optional);
    arguments.add("--faster", "NAME[=FACTOR]", &faster_,
                  "Also try making the work of a region, a function or FILE:LINE faster; twice by default",
                  Need::optional);
    arguments.add("--what-if", "", &what_if_, "Simulate what would help, however long the run is",
                  Need::optional);
    arguments.add("--no-what-if", "", &no_what_if_, "Do not simulate what would help", Need::optional);
    page_.declare(arguments);
    arguments.json_flag(json_);
  }

  int run() override {
    check_arguments();
    const analysis::Scope scope{quantity_if_given("--begin", begin_, parse_duration),
                                quantity_if_given("--end", end_, parse_duration), region_};
    if (!platform_name_.empty()) platform_ = simulation_.load_platform(platform_name_);
    const auto page = page_.open({path_}, {platform_name_});

    given_ = open_finished(path_, format_);
    std::vector<analysis::Speedup> speedups;
    for (const std::string& text : faster_)
      speedups.push_back(analysis::parse_speedup(given_->definitions(), text));
    if (!platform_ && !given_->definitions().timed) {
      notes_.emplace_back(
          "the trace has no clock, so this is its run on the ideal network; --platform names another");
      platform_ = platform::load("ideal");
    }
    const std::unique_ptr<trace::Reader> predicted = platform_ ? predict() : nullptr;
    trace::Reader& run = predicted ? *predicted : *given_;
    analysis::Analysis analysis = analyze(run, run.summary(), scope, showing("Analysing"));
    const std::optional<analysis::Advice> advice = find_advice(analysis, speedups);
    progress_.clear();

    analysis.warnings.insert(analysis.warnings.end(), notes_.begin(), notes_.end());
    print_warnings(analysis.warnings);
    const analysis::Advice* if_any = advice ? &*advice : nullptr;
    if (page) web::write_findings_report(findings_of(analysis, if_any), *page);
    if (json_) {
      print_as_json(analysis, if_any);
    } else {
      fmt::print("{}", to_text(findings_of(analysis, if_any)));
    }
    return 0;
  }

 private:
  void check_arguments() const {
    if (no_what_if_ && (what_if_ || !faster_.empty()))
      throw InputError("--no-what-if contradicts {}; leave one out", what_if_ ? "--what-if" : "--faster");
    const sim::Options& options = simulation_.options;
    if (platform_name_.empty() &&
        (!simulation_.overrides.empty() || options.live_wildcards || options.model != sim::Options{}.model))
      throw InputError("--set, --model and --live-wildcards shape a simulation; name its --platform too");
    sim::check(simulation_.options);
  }

  analysis::OnProgress showing(const char* stage) {
    progress_.show(stage);
    return [this, stage](double done) { progress_.update(fmt::format("{}: {:.0f}%", stage, 100 * done)); };
  }

  std::unique_ptr<trace::Reader> predict() {
    progress_.show("Simulating on " + platform_->name);
    sim::Simulation simulation(*given_, *platform_, simulation_.options);
    return temporary_trace([&](StagedFile& file) { simulate_into(file, simulation); });
  }

  std::optional<analysis::Advice> find_advice(const analysis::Analysis& analysis,
                                              const std::vector<analysis::Speedup>& speedups) {
    if (no_what_if_) return std::nullopt;
    const bool asked = what_if_ || !speedups.empty() || !platform_name_.empty();
    if (!asked && !is_quick_to_advise(analysis)) {
      notes_.emplace_back(
          "finding what would help takes some 30 simulations of this long run; add --what-if for it");
      return std::nullopt;
    }
    try {
      const analysis::OnProgress on_progress = showing("Simulating what would help");
      if (platform_) return advise(*given_, analysis, *platform_, simulation_.options, speedups, on_progress);
      return advise_as_run(*given_, given_->summary(), analysis, speedups, on_progress);
    } catch (const std::runtime_error& error) {
      // The analysis stands without it.
      notes_.push_back(fmt::format("cannot say what would help: {}", error.what()));
      return std::nullopt;
    }
  }

  std::string path_;
  std::string format_;
  std::string platform_name_;
  SimulationArguments simulation_;
  std::string region_;
  std::string begin_;
  std::string end_;
  std::vector<std::string> faster_;
  bool what_if_ = false;
  bool no_what_if_ = false;
  PageArgument page_;
  bool json_ = false;

  std::unique_ptr<trace::Reader> given_;
  std::optional<platform::Platform> platform_;
  std::vector<std::string> notes_;
  ProgressLine progress_;
};

const Registration<Analyze> analyze_registration{"analyze",
                                                 "Explain why a run takes its time, and what would help",
                                                 "foresim analyze run.fsim --platform ethernet-1g"};

}  // namespace
}  // namespace foresim::cli
