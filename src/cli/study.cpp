#include "cli/scaling_arguments.hpp"
#include "cli/shared_arguments.hpp"

namespace foresim::cli {
namespace {

class Study final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("--ranks", "N,N,...", &ranks_, "The counts to record, each in place of {p} in the job",
                  Need::required);
    arguments.add("--sizes", "N,N,...", &sizes_, "Problem sizes to record at each count, in place of {n}",
                  Need::optional);
    arguments.add("--repeat", "N", &repeats_, "Record each so many times, and take the median",
                  Need::optional);
    declare_platforms(arguments, request_.platforms, request_.setup,
                      "Simulate each recording on this preset or platform file");
    questions_.declare(arguments);
    declare_job_in_folder(arguments, request_.job, request_.folder, json_);
  }

  int run(api::Observer& observer) override {
    request_.job.output = job_output(json_);
    request_.questions = questions_.questions();
    request_.parts = {questions_.scope.scope(), questions_.steps};
    request_.ranks = parse_counts("--ranks", ranks_);
    request_.repeats = repeats_.value_or(1);
    const std::vector<std::string> spellings = split_list(sizes_);
    for (const double size : parse_sizes("--sizes", sizes_))
      request_.sizes.push_back({size, spellings[request_.sizes.size()]});
    const api::Studied studied = api::study(request_, observer);
    present_findings(studied, json_);
    if (!json_) print("\nThe curves are in {}, beside the recordings.\n", studied.report);
    return 0;
  }

 private:
  api::StudyRequest request_;
  std::string ranks_;
  std::string sizes_;
  std::optional<std::int64_t> repeats_;
  QuestionArguments questions_;
  bool json_ = false;
};

const Registration<Study> study_registration{
    "study", "Record an MPI job at several rank counts, and tell how it scales on other clusters",
    "foresim study --ranks 2,4,8,16 --platform ethernet-1g --predict-ranks 64 -- mpirun --oversubscribe -np "
    "{p} ./app"};

}  // namespace
}  // namespace foresim::cli
