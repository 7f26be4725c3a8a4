#include "cli/command.hpp"
#include "cli/page_argument.hpp"
#include "cli/scaling_arguments.hpp"
#include "cli/scaling_results.hpp"
#include "scaling/study_findings.hpp"
#include "web/findings_report.hpp"

namespace foresim::cli {
namespace {

class Scale final : public Command {
 public:
  void declare(Arguments& arguments) override {
    traces_.declare(arguments, "Runs of one program at several rank counts; predicting takes four counts",
                    Need::required);
    platforms_.declare(arguments, "Simulate each trace on this preset or platform file");
    arguments.add("--sizes", "N,N,...", &sizes_, "The problem size of each trace, in their order",
                  Need::optional);
    questions_.declare(arguments);
    page_.declare(arguments);
    arguments.json_flag(json_);
  }

  int run() override {
    const scaling::Questions questions = questions_.questions();
    traces_.sizes = parse_sizes("--sizes", sizes_);
    const std::vector<platform::Platform> platforms = platforms_.load();
    const auto page = page_.open(traces_.paths, platforms_.names);

    const scaling::Study study =
        study_of(load_runs(traces_, platforms, platforms_.simulation.options), questions);
    if (page) web::write_findings_report(findings_of(study), *page);
    print_study(study, json_);
    return 0;
  }

 private:
  TraceSet traces_;
  PlatformArguments platforms_;
  std::string sizes_;
  QuestionArguments questions_;
  PageArgument page_;
  bool json_ = false;
};

const Registration<Scale> scale_registration{
    "scale", "Tell how a program scales, and predict more ranks",
    "foresim scale p2.fsim p4.fsim p8.fsim p16.fsim --platform ethernet-1g --predict-ranks 64,256"};

}  // namespace
}  // namespace foresim::cli
