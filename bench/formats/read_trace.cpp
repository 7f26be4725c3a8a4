// Opens a trace and reads every call, with all ranks open at once as in a simulation. Prints the calls, the
// CPU seconds and the peak memory in kB.
#include <fmt/core.h>

#include <ctime>
#include <fstream>

#include "formats/open.hpp"

namespace {

// getrusage() would count the process that started this one.
std::string peak_memory() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  status >> word;
  return word;
}

std::uint64_t read_all(const char* path) {
  const auto source = foresim::formats::open(path, "");
  std::vector<std::unique_ptr<foresim::trace::Cursor>> cursors(source->definitions().ranks);
  for (foresim::trace::Rank rank = 0; auto& cursor : cursors) cursor = source->open(rank++);
  std::uint64_t calls = 0;
  foresim::trace::Call call;
  while (!cursors.empty()) {
    std::erase_if(cursors, [&](const auto& cursor) { return !cursor->next(call); });
    calls += cursors.size();
  }
  return calls;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: read_trace TRACE");
  const std::uint64_t calls = read_all(argv[1]);
  fmt::print("{} {} {}\n", calls, static_cast<double>(std::clock()) / CLOCKS_PER_SEC, peak_memory());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
