// What `record` and `merge` say about the trace that they wrote.
#pragma once

#include <string>

#include "collect/record_job.hpp"

namespace foresim::cli {

inline constexpr const char* merging_parts = "merging the ranks' parts";

// With `json`, the job's output goes to standard error.
collect::Recording record_with_progress(const std::vector<std::string>& job,
                                        const std::filesystem::path& output, bool json);

// Standard output is the job's, and gets nothing from us but the JSON.
void report_recording(const collect::Merged& trace, const std::string& path, bool json);

}  // namespace foresim::cli
