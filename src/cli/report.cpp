#include "web/report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/open_trace.hpp"
#include "cli/progress_line.hpp"
#include "cli/results.hpp"
#include "cli/trace_labels.hpp"
#include "errors/input_error.hpp"
#include "units/format.hpp"

namespace foresim::cli {
namespace {

class Report final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("TRACE", "", &paths_, "The runs to show, from top to bottom", Need::required);
    declare_trace_format(arguments, format_);
    arguments.add("-o,--output", "FILE", &output_, "Where to write the page; report.html by default",
                  Need::optional);
    arguments.json_flag(json_);
  }

  int run() override {
    refuse_to_replace_a_trace();
    StagedFile file(output_);
    std::vector<web::Run> runs;
    for (const std::string& path : paths_)
      runs.push_back({label_among(path, paths_), open_finished(path, format_)});

    ProgressLine progress;
    const web::ReportNotes notes =
        web::write_report(runs, file, [&](std::string_view doing) { progress.update(doing); });
    progress.clear();
    print_warnings(notes.omissions);
    if (json_) {
      print_as_json(runs, notes, file.size());
    } else {
      fmt::print("Wrote {} ({})\n", output_, to_text(Bytes{file.size()}));
    }
    return 0;
  }

 private:
  // As in `foresim report -o *.fsim`.
  void refuse_to_replace_a_trace() const {
    refuse_to_overwrite(output_, paths_);
    if (output_.ends_with(".fsim"))
      throw InputError("{}: the report would take a trace's place; give -o a name such as report.html",
                       output_);
  }

  void print_as_json(const std::vector<web::Run>& runs, const web::ReportNotes& notes,
                     std::uint64_t bytes) const {
    Json list = Json::array();
    for (const web::Run& run : runs)
      list.emplace_back(Json{{"label", run.label}}).update(times_as_json(run.trace->summary()));
    print_json({{"report", output_}, {"report_bytes", bytes}, {"runs", list}, {"warnings", notes.omissions}});
  }

  std::vector<std::string> paths_;
  std::string format_;
  std::string output_ = "report.html";
  bool json_ = false;
};

const Registration<Report> report_registration{"report",
                                               "Write runs' timelines into one page that opens offline",
                                               "foresim report run.fsim slow.fsim -o report.html"};

}  // namespace
}  // namespace foresim::cli
