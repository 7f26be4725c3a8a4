#include "web/report.hpp"

#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>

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

void write_data(StagedFile& file, std::size_t run, std::string_view bytes) {
  file.write(fmt::format(R"(<script type="application/octet-stream" id="run-{}">)", run));
  file.write(absl::Base64Escape(deflate_for_page(bytes)));
  file.write("</script>\n");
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

std::string describe_omission(const trace::Summary& summary, const PictureQuery& grid) {
  const Duration slice = summary.runtime / static_cast<std::int64_t>(grid.columns);
  return fmt::format(
      "too large to embed, so {} calls and {} messages are left out; the timeline is an overview in slices "
      "of {}{}; foresim view shows everything",
      summary.calls, summary.messages, to_text(slice),
      grid.ranks_per_row > 1 ? fmt::format(" and groups of {} ranks", grid.ranks_per_row) : "");
}

// Returns its entry in the catalogue: Entry in viewer/src/embedded/source.ts.
std::string write_run(const Run& run, std::size_t index, std::size_t table_bytes, std::size_t overview_bytes,
                      StagedFile& file, ReportNotes& notes) {
  const IndexedRun indexed(run.trace);
  const std::string common = fmt::format(R"("info":{},"platform":{})", run_json(run.label, indexed),
                                         platform_json(run.trace->summary()));
  if (const auto table = pack_calls(indexed, table_bytes)) {
    write_data(file, index, table->bytes);
    return fmt::format(R"({{{},"callTable":{{"calls":{},"operations":{}}}}})", common, table->calls,
                       table->operations);
  }
  const PictureQuery grid = overview_grid(indexed, overview_bytes);
  write_data(file, index, picture_bytes(indexed, draw_overview(indexed, grid), 1));
  const std::string omission = describe_omission(run.trace->summary(), grid);
  notes.omissions.push_back(run.label + ": " + omission);
  const Survey regions(indexed, Survey::no_cells);
  return fmt::format(R"({{{},"overview":{{"ranksPerRow":{},"columns":{},"omission":{},"summary":{}}}}})",
                     common, grid.ranks_per_row, grid.columns, string_json(omission),
                     summary_json(indexed, summarise(regions, grid.window, grid.ranks, {})));
}

}  // namespace

ReportNotes write_report(std::span<const Run> runs, StagedFile& file, std::size_t data_bytes) {
  file.write(page_head);
  file.write(fmt::format("<style>{}</style>\n", viewer_style()));

  ReportNotes notes;
  std::vector<std::string> entries;
  for (const Run& run : runs) {
    const std::size_t share = data_bytes / runs.size();
    // An overview is redrawn whole at each step of a zoom, so it gets less than a call table may take.
    entries.push_back(write_run(run, entries.size(), share, std::min(share, data_bytes / 4), file, notes));
  }
  file.write(
      fmt::format(R"(<script type="application/json" id="runs">[{}]</script>)", absl::StrJoin(entries, ",")));
  file.write(fmt::format("\n<script>{}</script>\n", viewer_script()));
  file.commit();
  return notes;
}

}  // namespace foresim::web
