#include "web/report.hpp"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "trace/names.hpp"
#include "units/format.hpp"
#include "web/bundle.hpp"
#include "web/call_table.hpp"
#include "web/overview.hpp"

namespace foresim::web {
namespace {

using nlohmann::json;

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

// With no "<" in it, no name can end the element that holds it.
std::string to_script_text(const json& value) {
  return absl::StrReplaceAll(value.dump(-1, ' ', true, json::error_handler_t::replace), {{"<", "\\u003c"}});
}

// The keys are those of RunInfo in viewer/src/data/source.ts.
json describe(const Run& run) {
  const trace::Definitions& definitions = run.trace->definitions();
  const trace::Summary& summary = run.trace->summary();
  return {{"label", run.label},
          {"provenance", trace::name_of(definitions.provenance)},
          {"properties", definitions.properties},
          {"ranks", definitions.ranks},
          {"timed", definitions.timed},
          {"complete", summary.complete},
          {"runtime", summary.runtime.count()},
          {"split",
           {{"computing", summary.mean.compute.count()},
            {"communicating", summary.mean.communication.count()},
            {"waiting", summary.mean.wait.count()},
            {"io", summary.mean.io.count()},
            {"noCore", summary.mean.core_wait.count()},
            {"asleep", summary.mean.sleep.count()}}},
          {"calls", summary.calls},
          {"messages", summary.messages},
          {"messageBytes", summary.message_bytes.count()},
          {"warnings", summary.warnings}};
}

std::string describe_omission(const trace::Summary& summary, const Overview& overview) {
  const Duration slice = summary.runtime / static_cast<std::int64_t>(overview.columns);
  return fmt::format(
      "too large to embed, so {} calls and {} messages are left out; the timeline is an overview in slices "
      "of "
      "{}{}",
      summary.calls, summary.messages, to_text(slice),
      overview.ranks_per_row > 1 ? fmt::format(" and groups of {} ranks", overview.ranks_per_row) : "");
}

}  // namespace

ReportNotes write_report(std::span<const Run> runs, StagedFile& file, std::size_t data_bytes) {
  file.write(page_head);
  file.write(fmt::format("<style>{}</style>\n", viewer_style()));

  ReportNotes notes;
  json catalogue = json::array();
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const Run& run = runs[index];
    json& entry = catalogue.emplace_back(describe(run));
    if (!run.trace->definitions().timed) {
      entry["omission"] = "no timeline, since the trace has no clock; foresim simulate gives it one";
    } else if (const auto table = pack_calls(*run.trace, data_bytes / runs.size())) {
      entry["callTable"] = {{"calls", table->calls}, {"operations", table->operations}};
      write_data(file, index, table->bytes);
    } else {
      // An overview is redrawn whole at each step of a zoom, so it gets less than a call table may take.
      const Overview overview = make_overview(*run.trace, std::min(data_bytes / runs.size(), data_bytes / 4));
      entry["overview"] = {{"ranksPerRow", overview.ranks_per_row}, {"columns", overview.columns}};
      entry["omission"] = describe_omission(run.trace->summary(), overview);
      write_data(file, index, overview.shares);
    }
    if (entry.contains("omission"))
      notes.omissions.push_back(run.label + ": " + entry["omission"].get<std::string>());
  }

  file.write(
      fmt::format(R"(<script type="application/json" id="runs">{}</script>)", to_script_text(catalogue)));
  file.write(fmt::format("\n<script>{}</script>\n", viewer_script()));
  file.commit();
  return notes;
}

}  // namespace foresim::web
