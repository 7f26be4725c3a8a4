#include "trace_input.hpp"

#include <unistd.h>

#include <fstream>

#include "errors/input_error.hpp"
#include "formats/open.hpp"
#include "platform/load.hpp"
#include "sim/simulation.hpp"
#include "trace/linker.hpp"
#include "trace/reader.hpp"
#include "trace/writer.hpp"

namespace foresim::fuzz {
namespace {

// More only slow the search.
constexpr trace::Rank most_ranks = 64;

struct Folder {
  Folder() { std::filesystem::create_directory(path); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("foresim-fuzz-" + std::to_string(::getpid()));
};

const std::filesystem::path& folder() {
  static const Folder own;
  return own.path;
}

void replay(trace::Source& source) {
  static const platform::Platform platform =
      platform::parse("[network]\nbandwidth = \"100GB/s\"\nlatency = \"1us\"\n", "star.toml");
  try {
    sim::Simulation(source, platform, {}).run(nullptr);
  } catch (const std::runtime_error&) {
    return;
  }
}

}  // namespace

std::filesystem::path write_input(const std::string& name, std::string_view bytes) {
  std::filesystem::path path = folder() / name;
  std::filesystem::remove(path);  // file systems flush a file that is truncated and written again
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::filesystem::path store(trace::Source& source) {
  std::filesystem::path path = folder() / "stored.fsim";
  std::filesystem::remove(path);
  StagedFile file(path);
  trace::Writer writer(file, source.definitions());
  writer.finish(trace::link(source, &writer));
  return path;
}

std::vector<std::vector<trace::Call>> calls_of(trace::Source& source) {
  std::vector<std::vector<trace::Call>> calls(source.definitions().ranks);
  trace::Call call;
  for (trace::Rank rank = 0; rank < std::ssize(calls); ++rank) {
    for (const auto cursor = source.open(rank); cursor->next(call);) calls[rank].push_back(call);
  }
  return calls;
}

void try_trace(const std::filesystem::path& path, const std::string& format) {
  std::unique_ptr<trace::Source> source;
  std::filesystem::path stored;
  try {
    source = formats::open(path, format);
    if (source->definitions().ranks > most_ranks) return;
    // A .fsim file is already linked.
    if (format == "fsim") {
      calls_of(*source);
    } else {
      stored = store(*source);
    }
  } catch (const InputError&) {
    return;
  }
  if (!stored.empty()) {
    trace::Reader reader(stored);
    calls_of(reader);
  }
  replay(*source);
}

}  // namespace foresim::fuzz
