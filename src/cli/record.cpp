#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/recording_report.hpp"

namespace foresim::cli {
namespace {

class Record final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("-o,--output", "TRACE", &output_, "The trace to write (default: run.fsim)", Need::optional);
    arguments.add("--json", "", &json_,
                  "Print the trace's totals as JSON, and the job's output on standard error", Need::optional);
    arguments.job(job_);
  }

  int run() override {
    const collect::Recording recording = record_with_progress(job_, output_, json_);
    if (recording.trace) {
      report_recording(*recording.trace, output_, json_);
    } else {
      fmt::print(stderr, "foresim: {}\n", recording.failure);
    }
    return recording.status;
  }

 private:
  std::string output_ = "run.fsim";
  bool json_ = false;
  std::vector<std::string> job_;
};

const Registration<Record> record_registration{"record", "Record an MPI job, unmodified",
                                               "foresim record -o run.fsim -- mpirun -np 4 ./app"};

}  // namespace
}  // namespace foresim::cli
