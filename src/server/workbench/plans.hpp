// The command for each step of the workbench. The page gives only choices and arguments, never a command.
// Whatever is wrong with them throws InputError.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/workbench/folder.hpp"
#include "server/workbench/platform_form.hpp"

namespace foresim::server {

enum class StepKind : std::uint8_t { compile, run, simulate };

struct Plan {
  StepKind kind = StepKind::compile;
  std::vector<std::string> command;  // "foresim" stands for this very program
  std::string product;
  std::vector<std::string> inputs;  // the user's files that it reads
};

struct CompileChoices {
  std::vector<std::string> sources;
  std::string flags;
  std::string libraries;
  std::string mpi;
};

struct RunChoices {
  std::string program;
  int processes = 1;
  std::string arguments;
  std::string mpi;
};

inline constexpr int most_processes = 1024;

Plan plan_compile(const Folder& folder, const CompileChoices& choices);
Plan plan_run(const Folder& folder, const RunChoices& choices);
// `name` is what the user calls the platform.
Plan plan_simulate(const Folder& folder, const std::string& trace, const PlatformForm& platform,
                   const std::string& name);

// The path of a .fsim file below the folder.
std::string trace_in(const Folder& folder, const std::string& path);

// A user's name for something, fit for a file.
std::string as_file_stem(const std::string& name);

}  // namespace foresim::server
