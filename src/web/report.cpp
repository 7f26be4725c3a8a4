#include "web/report.hpp"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "findings/json.hpp"
#include "units/format.hpp"
#include "web/bundle.hpp"
#include "web/call_table.hpp"
#include "web/page_json.hpp"

namespace foresim::web {
namespace {

// Browsers can inflate zlib's format by themselves, but not zstd's.
std::string deflate_for_page(std::string_view bytes) {
  uLongf size = compressBound(bytes.size());
  std::string packed(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()),
                bytes.size(), 3) != Z_OK)
    throw std::bad_alloc();
  packed.resize(size);
  return packed;
}

std::size_t divide_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

// Ranks are merged only as far as it takes to leave about a screen's width of columns.
PictureQuery overview_grid(const IndexedRun& run, std::size_t max_bytes) {
  constexpr std::size_t least_columns = 1024;
  constexpr std::size_t most_columns = 65536;
  const std::size_t cells = std::max<std::size_t>(max_bytes / activity_count, 1);
  PictureQuery grid{.window = {0, run.time(run.run_end())}, .ranks = RankSet(run.definitions().ranks)};
  grid.ranks_per_row = divide_up(grid.ranks.size(), std::max<std::size_t>(cells / least_columns, 1));
  grid.columns = std::min(cells / grid.rows(), most_columns);
  return grid;
}

Diagnostic describe_omission(const trace::Summary& summary, const PictureQuery& grid) {
  const Duration slice = summary.runtime / static_cast<std::int64_t>(grid.columns);
  return Diagnostic::warning(
      "calls_left_out",
      fmt::format("too large to embed, so {} calls and {} messages are left out; the timeline is an overview "
                  "in slices "
                  "of {}{}; foresim view shows everything",
                  summary.calls, summary.messages, to_text(slice),
                  grid.ranks_per_row > 1 ? fmt::format(" and groups of {} ranks", grid.ranks_per_row) : ""),
      summary.calls);
}

class RunWriter {
 public:
  RunWriter(const Run& run, std::size_t index, StagedFile& file, const OnReportProgress& on_progress)
      : run_(run), indexed_(run.trace), index_(index), file_(file), on_progress_(on_progress) {}

  // Returns its entry in the catalogue: Entry in viewer/src/embedded/source.ts.
  nlohmann::json write(std::size_t runs, std::size_t data_bytes, Diagnostics& diagnostics) const {
    RunAnalysis analysis = analyse_run(*run_.trace, runs, [&](double done) { tell("Analysing", done); });
    nlohmann::json entry{
        {"platform", platform_json(indexed_.definitions().simulated_on, run_.trace->summary())},
        {"analysis", analysis_json(&analysis, 1)}};
    if (const auto table = pack_calls(indexed_, data_bytes / runs)) {
      write_data("run", table->bytes);
      entry["callTable"] = {{"calls", table->calls}, {"operations", table->operations}};
    } else {
      // An overview is redrawn whole at each step of a zoom, so it gets less than a call table may take.
      const PictureQuery grid = overview_grid(indexed_, data_bytes / std::max<std::size_t>(runs, 4));
      entry["overview"] = write_overview(grid);
      diagnostics.push_back(describe_omission(run_.trace->summary(), grid));
      const std::size_t stretches = analysis.path.size();
      analysis.path = path_in(analysis.path, grid.window, grid.columns);
      analysis.path_is_merged |= analysis.path.size() < stretches;
    }
    write_data("path", findings::to_page_text(path_json(analysis.path, analysis.path_is_merged)));
    write_data("links", findings::to_page_text(link_history_json(run_.trace->summary())));
    entry["info"] = run_json(run_.label, indexed_, diagnostics);
    return entry;
  }

 private:
  void tell(std::string_view doing, double done) const {
    if (on_progress_) on_progress_(fmt::format("{} {}: {:.0f}%", doing, run_.label, 100 * done));
  }

  // A scan asks once for each stretch whether it is still wanted.
  Effort telling(std::string_view doing) const {
    return {.wanted = [this, doing, read = 0.0]() mutable {
      tell(doing, read++ / static_cast<double>(indexed_.stretch_count()));
      return true;
    }};
  }

  void write_data(std::string_view part, std::string_view bytes) const {
    file_.write(fmt::format(R"(<script type="application/octet-stream" id="{}-{}">)", part, index_));
    file_.write(absl::Base64Escape(deflate_for_page(bytes)));
    file_.write("</script>\n");
  }

  nlohmann::json write_overview(const PictureQuery& grid) const {
    write_data("run", picture_bytes(indexed_, draw_overview(indexed_, grid, telling("Drawing")), 1));
    const Survey regions(indexed_, Survey::no_cells);
    const RangeSummary summary = summarise(regions, grid.window, grid.ranks, telling("Summing up"));
    return {{"ranksPerRow", grid.ranks_per_row},
            {"columns", grid.columns},
            {"summary", summary_json(indexed_, summary)}};
  }

  const Run& run_;
  IndexedRun indexed_;
  std::size_t index_;
  StagedFile& file_;
  const OnReportProgress& on_progress_;
};

}  // namespace

std::vector<Diagnostics> write_report(std::span<const Run> runs, StagedFile& file,
                                      const OnReportProgress& on_progress, std::size_t data_bytes) {
  file.write(page_head);
  file.write(fmt::format("<style>{}</style>\n", viewer_style()));

  std::vector<Diagnostics> shown;
  nlohmann::json entries = nlohmann::json::array();
  for (const Run& run : runs) {
    const RunWriter writer(run, entries.size(), file, on_progress);
    entries.push_back(writer.write(runs.size(), data_bytes, shown.emplace_back(run.diagnostics())));
  }
  file.write(fmt::format(R"(<script type="application/json" id="runs">{}</script>)",
                         findings::to_page_text(entries)));
  file.write(fmt::format("\n<script>{}</script>\n", viewer_script()));
  file.commit();
  return shown;
}

}  // namespace foresim::web
