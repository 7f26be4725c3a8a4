#include "cli/manual.hpp"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "cli/parameters.hpp"

namespace foresim::cli {
namespace {

constexpr const char* opening = R"(.TH FORESIM 1 "" "Foresim {}" "User Commands"
.nh
.ad l
.SH NAME
foresim \- record an MPI program, and predict it on other clusters
.SH SYNOPSIS
.B foresim
.I COMMAND
[\fIARGUMENT\fR]...
.br
.B foresim
\fB\-\-help\fR | \fB\-\-version\fR | \fB\-\-manual\fR
.SH DESCRIPTION
{}
Start with \fBforesim predict\fR, and if that fails, with \fBforesim doctor\fR.
Results go to standard output, and progress and warnings to standard error.
.SH COMMANDS
)";

constexpr const char* closing = R"(.SH EXIT STATUS
0 when done, 1 on failure, and 2 for a wrong call or input.
\fBforesim record\fR passes on the job's own status.
.SH ENVIRONMENT
.TP
.B FORESIM_PARTS
In a batch script that preloads the recorder, the folder in which the ranks leave their parts.
.TP
.B FORESIM_THREADS
How many simulations may run side by side. The default is one on each core.
.TP
.B TMPDIR
Where traces of other formats are converted.
.SH FILES
These lie below the folder in which Foresim is installed.
.TP
.I lib/foresim/libforesim_record.so
The recorder.
.TP
.I share/foresim/platforms/
Copies of the presets.
.TP
.I share/doc/foresim/
The manual and the examples.
.SH SEE ALSO
.BR mpirun (1)
)";

// So that what is copied from the page can be typed, and no text is taken for a request.
std::string as_roff(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"},
                                            {"-", "\\-"},
                                            {"'", "\\(aq"},
                                            {"^", "\\(ha"},
                                            {"~", "\\(ti"},
                                            {"\n", "\n.br\n\\&"}});
}

std::string as_typed(const Parameter& parameter, const std::string& names) {
  if (!parameter.is_option()) return "\\fI" + as_roff(names) + "\\fR";
  const std::string value = parameter.takes_value ? " \\fI" + as_roff(parameter.value_name) + "\\fR" : "";
  return "\\fB" + as_roff(names) + "\\fR" + value;
}

std::string synopsis_of(const std::vector<Parameter>& parameters) {
  std::string words;
  std::string job;
  for (const Parameter& parameter : parameters) {
    if (parameter.is_option() && !parameter.required) continue;
    std::string typed = as_typed(parameter, parameter.names.back());
    if (!parameter.required) typed = fmt::format("[{}]", typed);
    if (parameter.repeats) typed += "...";
    if (parameter.is_job()) {
      job = " \\-\\- " + typed;
    } else {
      words += " " + typed;
    }
  }
  return words + " [\\fIOPTION\\fR]..." + job;
}

std::string section_of(const CommandEntry& entry) {
  const std::vector<Parameter> parameters = parameters_of(entry);
  std::string text = fmt::format(".SS {0}\n\\fBforesim {0}\\fR{1}\n.PP\n{2}.\n", as_roff(entry.name),
                                 synopsis_of(parameters), as_roff(entry.summary));
  for (const Parameter& parameter : parameters) {
    text += fmt::format(".TP\n{}\n{}\n", as_typed(parameter, absl::StrJoin(parameter.names, ", ")),
                        as_roff(parameter.help));
  }
  return text + fmt::format(".PP\nExample:\n.RS\n{}\n.RE\n", as_roff(entry.example));
}

}  // namespace

std::string manual_page(std::string_view version) {
  std::string page = fmt::format(opening, version, program_summary);
  for (const CommandEntry& entry : commands()) page += section_of(entry);
  return page + closing;
}

}  // namespace foresim::cli
