// What a command declares to CLI11, as data: the manual page and shell completion are made of it.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace foresim::cli {

inline constexpr const char* program_summary =
    "Foresim tells how an MPI program will run on a cluster that you don't have.";

struct Parameter {
  std::vector<std::string> names;  // "-o" and "--output", or "TRACE"
  std::string value_name;
  std::string help;
  bool required = false;
  bool takes_value = false;
  bool repeats = false;

  bool is_option() const { return names.front().starts_with('-'); }
  // A command line of its own, which follows "--".
  bool is_job() const { return names.front() == "JOB" || names.front() == "LAUNCHER"; }
};

std::vector<Parameter> parameters_of(const CommandEntry& entry);

}  // namespace foresim::cli
