// The JSON that the page reads, from a server or a report. viewer/src/data/source.ts gives its shapes. It is
// ASCII with no "<" in it, so that it can stand in a script element too.
#pragma once

#include <string>

#include "web/query/call_details.hpp"
#include "web/query/picture.hpp"
#include "web/query/range_summary.hpp"
#include "web/query/run_analysis.hpp"

namespace foresim::web {

std::string string_json(std::string_view text);
std::string run_json(const std::string& label, const IndexedRun& run);
std::string call_json(const IndexedRun& run, const std::optional<CallDetails>& details);
std::string summary_json(const IndexedRun& run, const RangeSummary& summary);
std::string platform_json(const trace::Summary& summary);
// Without an analysis, only the progress towards one.
std::string analysis_json(const RunAnalysis* analysis, double progress);
std::string path_json(std::span<const PathStretch> path, bool merged);

// Four bytes for the length of the JSON, the JSON, and then each plane that it lists.
std::string picture_bytes(const IndexedRun& run, const Picture& picture, double surveyed);

// Empty unless the run was recorded on several.
std::string_view host_of(const trace::Definitions& definitions, trace::Rank rank);

}  // namespace foresim::web
