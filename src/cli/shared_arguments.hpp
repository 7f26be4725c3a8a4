// The arguments that many commands have, and what --json does to a result.
#pragma once

#include <nlohmann/json.hpp>

#include "api/parts.hpp"
#include "api/record.hpp"
#include "api/simulation_setup.hpp"
#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "findings/text.hpp"

namespace foresim::cli {

void declare_trace_format(Arguments& arguments, std::string& format);
void declare_simulation(Arguments& arguments, api::SimulationSetup& setup);

struct ScopeArguments {
  std::string region;
  std::string begin;
  std::string end;

  void declare(Arguments& arguments);
  analysis::Scope scope() const;
};

void declare_steps(Arguments& arguments, std::optional<std::int64_t>& steps);
// The -o of a command that prints its findings, and can also write them as a page.
void declare_page(Arguments& arguments, std::string& path);
// The -o, --json and job of `predict` and `study`.
void declare_job_in_folder(Arguments& arguments, api::Job& job, std::string& folder, bool& json);

// With --json, standard output is ours alone.
inline collect::JobOutput job_output(bool json) {
  return json ? collect::JobOutput::standard_error : collect::JobOutput::standard_output;
}

// Its diagnostics, and then the result as JSON or through `print_for_people`. Returns the status 0.
template <typename Result, typename Print>
int present(const Result& result, bool json, Print print_for_people) {
  tell(result.diagnostics);
  if (json) {
    print_json(as_json(result));
  } else {
    print_for_people(result);
  }
  return 0;
}

template <typename Result>
int present_findings(const Result& result, bool json) {
  return present(result, json, [](const Result& found) { print_text(findings::to_text(found.findings)); });
}

}  // namespace foresim::cli
