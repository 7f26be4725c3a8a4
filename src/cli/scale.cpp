#include "cli/scaling_arguments.hpp"
#include "cli/shared_arguments.hpp"

namespace foresim::cli {
namespace {

class Scale final : public Command {
 public:
  void declare(Arguments& arguments) override {
    declare_trace_set(arguments, request_.traces,
                      "Runs of one program at several rank counts; three or more predict best",
                      Need::required);
    declare_platforms(arguments, request_.platforms, request_.setup,
                      "Simulate each trace on this preset or platform file");
    arguments.add("--sizes", "N,N,...", &sizes_, "The problem size of each trace, in their order",
                  Need::optional);
    questions_.declare(arguments);
    declare_page(arguments, request_.page);
    arguments.json_flag(json_);
  }

  int run(api::Observer& observer) override {
    request_.questions = questions_.questions();
    request_.parts = {questions_.scope.scope(), questions_.steps};
    request_.traces.sizes = parse_sizes("--sizes", sizes_);
    return present_findings(api::scale(request_, observer), json_);
  }

 private:
  api::ScaleRequest request_;
  std::string sizes_;
  QuestionArguments questions_;
  bool json_ = false;
};

const Registration<Scale> scale_registration{
    "scale", "Tell how a program scales, and predict more ranks",
    "foresim scale p2.fsim p4.fsim p8.fsim p16.fsim --platform ethernet-1g --predict-ranks 64,256"};

}  // namespace
}  // namespace foresim::cli
