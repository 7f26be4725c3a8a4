#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/results.hpp"
#include "doctor/examination.hpp"

namespace foresim::cli {
namespace {

class Doctor final : public Command {
 public:
  void declare(Arguments& arguments) override { arguments.json_flag(json_); }

  int run() override {
    Json checks = Json::array();
    int problems = 0;
    doctor::examine([&](const doctor::Check& check) {
      const char* health = std::array{"ok", "note", "problem"}[static_cast<std::size_t>(check.health)];
      if (check.health == doctor::Health::problem) ++problems;
      checks.push_back(
          {{"health", health}, {"subject", check.subject}, {"found", check.found}, {"mend", check.mend}});
      if (json_) return;
      fmt::print("{:<8} {:<18} {}\n", health, check.subject, check.found);
      if (!check.mend.empty()) fmt::print("{:<27} {}\n", "", check.mend);
    });
    if (json_) {
      print_json({{"problems", problems}, {"checks", checks}});
    } else {
      fmt::print("\n{} problem{} found.\n", problems > 0 ? std::to_string(problems) : "No",
                 problems == 1 ? "" : "s");
    }
    return problems > 0 ? 1 : 0;
  }

 private:
  bool json_ = false;
};

const Registration<Doctor> doctor_registration{
    "doctor", "Check the installation, by recording a short job with each MPI library", "foresim doctor"};

}  // namespace
}  // namespace foresim::cli
