// Opens a trace in any format.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "api/observer.hpp"
#include "files/staged_file.hpp"
#include "trace/reader.hpp"

namespace foresim::api {

struct TraceFile {
  std::string path;
  std::string format;  // as given to --from; if empty, the name tells it
};

struct TraceFiles {
  std::vector<std::string> paths;
  std::string format;

  TraceFile at(std::size_t index) const { return {paths.at(index), format}; }
};

// The viewer cannot wait for a large file's check, and finds damage as it reads.
enum class DamageCheck : std::uint8_t { whole, if_quick };

// With its links and totals. One that is not a .fsim is converted into a temporary one.
std::unique_ptr<trace::Reader> open(const TraceFile& file, Observer& observer,
                                    DamageCheck check = DamageCheck::whole);
// The same, but steps that a grown trace holds once are not written out as often as they repeat.
std::unique_ptr<trace::Reader> open_folded(const TraceFile& file, Observer& observer,
                                           DamageCheck check = DamageCheck::whole);

// What `write` puts into a temporary file, which no name refers to by the time that this returns.
std::unique_ptr<trace::Reader> temporary_trace(const std::function<void(StagedFile&)>& write);

// What each is called among the others: its file's name alone, unless another shares that.
std::vector<std::string> labels_of(const std::vector<std::string>& paths);

}  // namespace foresim::api
