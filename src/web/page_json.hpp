// The JSON that the page reads, from a server or a report. viewer/src/data/source.ts gives its shapes, and
// findings::to_page_text() its text.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "web/query/awaited.hpp"
#include "web/query/call_details.hpp"
#include "web/query/picture.hpp"
#include "web/query/range_summary.hpp"
#include "web/query/run_analysis.hpp"

namespace foresim::web {

nlohmann::json run_json(const std::string& label, const IndexedRun& run, const Diagnostics& diagnostics);
nlohmann::json call_json(const IndexedRun& run, const std::optional<CallDetails>& details);
nlohmann::json summary_json(const IndexedRun& run, const RangeSummary& summary);
nlohmann::json platform_json(const trace::SimulatedOn& on, const trace::Summary& summary);
nlohmann::json link_history_json(const trace::Summary& summary);
nlohmann::json awaited_json(std::span<const Awaited> awaited);
// Without an analysis, only the progress towards one.
nlohmann::json analysis_json(const RunAnalysis* analysis, double progress);
nlohmann::json path_json(std::span<const PathStretch> path, bool merged);

// Four bytes for the length of the JSON, the JSON, and then each plane that it lists.
std::string picture_bytes(const IndexedRun& run, const Picture& picture, double surveyed);

// Empty unless the run was recorded on several.
std::string_view host_of(const trace::Definitions& definitions, trace::Rank rank);

}  // namespace foresim::web
