// Whether traces are runs of one program, judged by its command line and by the calls that it makes.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "trace/stream.hpp"

namespace foresim::scaling {

struct Program {
  std::string trace;
  trace::Rank ranks = 0;
  // A rank's own command line, without the launcher or folders; none if the trace does not say.
  std::vector<std::string> words;
  std::set<std::string> calls;  // MPI functions, each with the function that calls it
};

Program program_of(const std::string& path, trace::Source& source);

// Throws InputError when two differ in more than the numbers of their command lines, or share few calls.
void check_one_program(std::span<const Program> programs);

// Names two runs whose arguments differ in more than their number of ranks, if there are any.
std::optional<std::string> differing_arguments(std::span<const Program> programs);

// When runs on the same number of ranks differ in their arguments, the one argument that varies is the
// problem's size, which this gives for each run. Throws InputError when there is no one such number.
std::optional<std::vector<double>> sizes_from_arguments(std::span<const Program> programs);

}  // namespace foresim::scaling
