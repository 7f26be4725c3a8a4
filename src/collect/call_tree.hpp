// Turns the places in the ranks' parts, which are addresses and lines of scripts, into the trace's sites and
// frames. An address becomes a frame for each function that is inlined there, or none if it only serves the
// program: a language's runtime, or the compiled half of a Python package.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <tuple>

#include "collect/source_lines.hpp"

namespace foresim::collect {

// The same for all ranks.
struct CodePlace {
  enum class Source : std::uint8_t { unknown, script, binary };

  Source source = Source::unknown;
  std::uint32_t number = 0;  // of the line's site, or of the binary
  std::uint64_t address = 0;
};

struct PathEnd {
  std::uint32_t frame = 0;  // as Call::path
  bool is_below_script = false;
  bool is_below_package = false;  // and its last line
};

class CallTree {
 public:
  explicit CallTree(trace::Definitions& definitions) : definitions_(definitions) {}

  std::uint32_t add_binary(const std::string& path);
  // Both as Call::site.
  std::uint32_t add_site(const trace::Site& site);
  std::uint32_t site_at(CodePlace place);

  PathEnd extend(PathEnd path, CodePlace call) { return extend(path, call, false); }
  // Samples of a compiled function are not told apart by their line.
  std::uint32_t frame_of_sample(PathEnd path, CodePlace place) { return extend(path, place, true).frame; }

 private:
  struct Binary {
    std::string path;
    bool is_runtime = false;
    bool is_package = false;
    std::optional<SourceLines> lines;
  };

  struct Scope {
    std::uint32_t site;
    SourceScope::Name name;
  };

  PathEnd extend(PathEnd path, CodePlace place, bool is_sample);
  const std::vector<Scope>& scopes_at(CodePlace place, bool with_last_line);
  std::uint32_t add_frame(std::uint32_t caller, std::uint32_t site);
  const std::string& function_at(std::uint32_t site) const { return definitions_.sites[site - 1].function; }

  trace::Definitions& definitions_;
  std::vector<Binary> binaries_;
  absl::flat_hash_map<std::string, std::uint32_t> binary_numbers_;
  absl::flat_hash_map<std::tuple<std::uint32_t, std::uint64_t, bool>, std::vector<Scope>> scopes_;
  absl::flat_hash_map<std::tuple<std::string, std::string, std::uint32_t>, std::uint32_t> sites_;
  absl::flat_hash_map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> frames_;
};

}  // namespace foresim::collect
