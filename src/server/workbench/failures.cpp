#include "server/workbench/failures.hpp"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <optional>
#include <regex>

#include "trace/reader.hpp"

namespace foresim::server {
namespace {

// $1 and $2 stand for the pattern's groups. The first symptom that any line shows is the one explained.
struct Symptom {
  const char* pattern;
  const char* explanation;
};

const std::vector<Symptom> compile_symptoms{
    {R"(fatal error: '?([^:']+)'?(:| file not found))",
     "The compiler cannot find $1. Add its folder to the flags, as in -I include, or install its library."},
    {R"(Cannot open module file [^\w]+(\w+)\.mod)",
     "The module $1 is not compiled yet. Choose its source too, and before the files that use it."},
    {R"(unable to find the specified compiler|: (\S+): (command )?not found)",
     "MPI's wrapper finds no compiler for this language. Install gcc, g++ or gfortran."},
    {R"(cannot find (-l[^\s:]+))",
     "The linker cannot find the library $1. Check its name, or add its folder to the libraries with -L."},
    {R"(unrecognized command.line option [^-]*([-\w=+]+))", "The compiler does not know the flag $1."},
    {R"(^(\S[^:]*):(\d+):\d+: error: (.*))", "The first error is in $1, line $2: $3"},
    {R"(^(?:Fatal )?Error: (.*))", "The first error, whose place the output shows, is: $1"},
    {R"(multiple definition of [`']main')",
     "Several of these sources are main programs. Choose only one of those."},
    {R"(undefined reference to [`']main')", "None of these sources has a main program. Choose that one too."},
    {R"(undefined reference to [`']((?:sqrt|pow|exp|log|sin|cos|tan|floor|ceil|fmax|fmin)f?)')",
     "$1 is in the maths library. Add -lm to the libraries."},
    {R"(/lib([-+\w]+)\.so[.\d]*: error adding symbols: DSO missing)",
     "The program uses a library that it is not linked to. Add -l$1 to the libraries."},
    {R"(undefined reference to [`']((?:omp|GOMP)_\w+)')", "$1 belongs to OpenMP. Add -fopenmp to the flags."},
    {R"(([^\s:/]+):(\d+): undefined reference to [`']((?:MPI|mpi)_\w*[^_'])_*')",
     "$1, line $2, calls $3, which this MPI does not have. Check its spelling."},
    {R"(undefined reference to [`']((?:MPI|mpi)_\w*[^_'])_*')", "This MPI has no $1. Check its spelling."},
    {R"(undefined reference to [`']([^']+)')",
     "Nothing defines $1. Choose the source file that does, or add its library, as in -lfftw3."},
};

constexpr const char* gave_up =
    "The program gave up with MPI_Abort. Its own message should be in the output: check its arguments, its "
    "input files and the number of processes.";

const std::vector<Symptom> run_symptoms{
    {R"(error while loading shared libraries: ([^:]+))",
     "The program needs $1, which is not found. Link it with -Wl,-rpath,FOLDER, or set LD_LIBRARY_PATH "
     "before you start foresim view."},
    {R"(rank (\d+) with PID .* exited on signal (11|7) )",
     "Rank $1 crashed, by using memory that is not its own. Compile with -fsanitize=address to find the "
     "line."},
    {R"(Segmentation fault)",
     "A rank crashed, by using memory that is not its own. Compile with -fsanitize=address to find the "
     "line."},
    {R"(exited on signal 9 )", "A rank was killed, most likely for lack of memory. Try a smaller problem."},
    {R"(rank (\d+) with PID .* exited on signal \d+ \((.*)\))", "Rank $1 ended with a signal: $2."},
    {R"((?:An error occurred|Fatal error) in (?:internal_|P?MPI_)(\w+))",
     "MPI_$1 was called wrongly, and MPI ended the job. The output says which argument is at fault."},
    {R"(MPI_ABORT was invoked|called MPI_Abort)", gave_up},
    {R"(exiting improperly|without calling "finalize")", "A rank ended without calling MPI_Finalize."},
    {R"(never called MPI_Init)",
     "The program never called MPI_Init, so nothing was recorded. It must be an MPI program, linked to MPI "
     "dynamically."},
    {R"(ended with status (\d+) before any rank)",
     "The program ended with status $1 before it had started MPI. Check its arguments against the output."},
};

// Of Foresim's own commands, whose messages give the cause and the mend.
const std::vector<Symptom> foresim_symptoms{{R"(^foresim: (?!note: |warning: |error: )(.*))", "$1"}};

std::vector<std::string> short_lines(const std::string& output) {
  std::vector<std::string> lines = absl::StrSplit(output, '\n');
  // std::regex recurses for each letter.
  for (std::string& line : lines) line.resize(std::min<std::size_t>(line.size(), 500));
  return lines;
}

// C lets a misspelt call pass with a warning, which knows more than the linker's error that follows.
std::optional<std::string> misspelt_call(const std::string& output) {
  const std::regex undeclared(
      R"(^(\S[^:]*):(\d+):\d+: warning: implicit declaration of function [^\w]+(\w+)[^\w;]+; did you mean [^\w]+(\w+))");
  for (const std::string& line : short_lines(output)) {
    std::smatch match;
    if (std::regex_search(line, match, undeclared) &&
        output.find(fmt::format("undefined reference to `{}'", match.str(3))) != std::string::npos)
      return match.format("$1, line $2, calls $3, which does not exist. Did you mean $4?");
  }
  return std::nullopt;
}

std::optional<std::string> first_symptom(const std::vector<Symptom>& symptoms, const std::string& output) {
  const std::vector<std::string> lines = short_lines(output);
  for (const Symptom& symptom : symptoms) {
    const std::regex pattern(symptom.pattern);
    for (const std::string& line : lines) {
      if (std::smatch match; std::regex_search(line, match, pattern))
        return match.format(symptom.explanation);
    }
  }
  return std::nullopt;
}

// On a busy machine, Open MPI's own notice of it is sometimes lost.
bool ends_in_abort(const std::string& path) {
  if (!std::filesystem::exists(path)) return false;
  return std::ranges::any_of(
      trace::Reader(path).summary().early_end.ranks,
      [](const trace::LastPlace& place) { return place.where.starts_with("MPI_Abort"); });
}

}  // namespace

std::string explain_failure(const Plan& plan, int status, const std::string& output) {
  const StepKind kind = plan.kind;
  if (kind == StepKind::compile) {
    if (const auto misspelt = misspelt_call(output)) return *misspelt;
    return first_symptom(compile_symptoms, output)
        .value_or(fmt::format("The compiler ended with status {}. Its output says why.", status));
  }
  if (kind == StepKind::run) {
    if (const auto symptom = first_symptom(run_symptoms, output)) return *symptom;
    if (ends_in_abort(plan.product)) return gave_up;
    return fmt::format("The program ended with status {}. Check its arguments against the output.", status);
  }
  if (status == 128 + SIGKILL) return "The simulation was killed, most likely for lack of memory.";
  return first_symptom(foresim_symptoms, output)
      .value_or(fmt::format("The simulation ended with status {}.", status));
}

}  // namespace foresim::server
