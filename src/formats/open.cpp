#include "formats/open.hpp"

#include <algorithm>
#include <array>

#include "errors/input_error.hpp"
#include "errors/suggestion.hpp"
#include "formats/otf2/source.hpp"
#include "formats/paraver/source.hpp"
#include "formats/simgrid/source.hpp"
#include "trace/reader.hpp"
#include "units/parse.hpp"

namespace foresim::formats {
namespace {

struct Format {
  std::string_view name;
  std::string_view title;
  std::array<std::string_view, 2> extensions;
  std::unique_ptr<trace::Source> (*open)(const std::filesystem::path&);  // null if it is not read yet
};

std::unique_ptr<trace::Source> open_fsim(const std::filesystem::path& path) {
  return std::make_unique<trace::Reader>(path);
}

// The first is also for paths that no extension claims: its reader knows its files by their first bytes.
constexpr std::array<Format, 7> known_formats{{
    {"fsim", "Foresim", {".fsim"}, open_fsim},
    {"simgrid", "SimGrid", {".txt", ".ti"}, simgrid::open},
    {"otf2", "OTF2", {".otf2"}, otf2::open},
    {"paraver", "Paraver", {".prv", ".prv.gz"}, paraver::open},
    {"goal", "GOAL", {".goal"}, nullptr},
    {"tracelib", "traceLib", {}, nullptr},
    {"json", "JSON Lines", {".json", ".jsonl"}, nullptr},
}};

const Format& format_named(const std::string& name) {
  const auto* found = std::ranges::find(known_formats, lower_case(name), &Format::name);
  if (found != known_formats.end()) return *found;
  std::vector<std::string_view> names;
  for (const Format& format : known_formats) {
    if (format.open != nullptr) names.push_back(format.name);
  }
  throw InputError("unknown trace format \"{}\"; {}", name, suggest(name, names));
}

const Format& format_of(const std::filesystem::path& path) {
  const std::string name = lower_case(path.filename().string());
  for (const Format& format : known_formats) {
    for (const std::string_view extension : format.extensions) {
      if (!extension.empty() && name.ends_with(extension)) return format;
    }
  }
  std::error_code ignored;  // the reader says what is wrong with the path
  if (std::filesystem::is_directory(path, ignored)) {
    throw InputError("{}: this is a folder; name a trace in it, or add --from simgrid if it holds SimGrid's",
                     path.string());
  }
  return known_formats.front();
}

}  // namespace

std::unique_ptr<trace::Source> open(const std::filesystem::path& path, const std::string& format) {
  const Format& chosen = format.empty() ? format_of(path) : format_named(format);
  if (chosen.open == nullptr) {
    throw InputError("{}: Foresim does not read {} traces yet; record the program with foresim record",
                     path.string(), chosen.title);
  }
  return chosen.open(path);
}

}  // namespace foresim::formats
