#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "calibrate/calibration.hpp"
#include "cli/activity.hpp"
#include "cli/command.hpp"
#include "cli/progress_line.hpp"
#include "cli/results.hpp"
#include "collect/record_job.hpp"
#include "errors/input_error.hpp"
#include "files/staged_file.hpp"

namespace foresim::cli {
namespace {

Json calibration_as_json(const calibrate::Calibration& calibration, const std::string& path) {
  Json checks = Json::array();
  for (const calibrate::Check& check : calibration.checks) {
    checks.push_back(
        {{"experiment", check.experiment},
         {check.experiment == "barrier" ? "ranks" : "bytes", static_cast<std::uint64_t>(check.argument)},
         {"measured_s", check.measured_s},
         {"simulated_s", check.simulated_s}});
  }
  return {{"platform", path},
          {"median_error", calibration.median_error()},
          {"unmeasured", calibration.unmeasured},
          {"checks", checks}};
}

class Calibrate final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("-o,--output", "FILE", &output_, "The platform file to write (default: here.toml)",
                  Need::optional);
    arguments.json_flag(json_);
    arguments.add("LAUNCHER", "", &launcher_,
                  "After --, the command that starts an MPI job, without a program", Need::required);
  }

  int run() override {
    StagedFile file(output_);
    const calibrate::Measurements measured = run_probe();
    const calibrate::Calibration calibration =
        while_showing("fitting the platform", [&] { return calibrate::calibrate(measured); });
    file.write(calibration.platform);
    file.commit();
    for (const std::string& note : calibration.unmeasured) print_warnings({"not measured: " + note});
    if (json_) {
      print_json(calibration_as_json(calibration, output_));
    } else {
      fmt::print("{}Wrote {}\n", calibration.table(true), output_);
    }
    return 0;
  }

 private:
  calibrate::Measurements run_probe() const {
    // Beside the output, which on a cluster is more likely to be shared than a temporary folder is.
    const bool is_device = std::filesystem::is_other(output_);
    StagedFile results(StagedFile::Scratch{is_device ? std::filesystem::current_path()
                                                     : std::filesystem::absolute(output_).parent_path()});
    results.write("\n");  // a full disk is found before the measuring, not after
    results.commit();
    std::vector<std::string> job = launcher_;
    job.push_back(collect::recorder_library().replace_filename("probe"));
    job.push_back(results.path());
    if (on_terminal()) job.emplace_back("--announce");
    if (const int status = collect::run_job(job, {}, collect::JobOutput::standard_error); status != 0) {
      throw std::runtime_error(
          fmt::format("\"{}\" ended with status {}, so nothing was written", job.front(), status));
    }
    std::ifstream lines(results.path());
    calibrate::Measurements measured(lines);
    if (!measured.has("finished")) {
      throw InputError("\"{}\" did not run the probe; give a launcher with no program, such as: mpirun -np 4",
                       job.front());
    }
    return measured;
  }

  std::string output_ = "here.toml";
  bool json_ = false;
  std::vector<std::string> launcher_;
};

const Registration<Calibrate> calibrate_registration{"calibrate",
                                                     "Measure a real machine, and write its platform file",
                                                     "foresim calibrate -o here.toml -- mpirun -np 4"};

}  // namespace
}  // namespace foresim::cli
