#include "errors/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <new>
#include <optional>

namespace foresim {
namespace {

// The number after the first word `label` of a file, or its first number; the largest one if there is none.
std::uint64_t number_in(const std::filesystem::path& path, std::string_view label = "") {
  std::ifstream file(path);
  for (std::string word; word != label && file >> word;) {
  }
  std::uint64_t number = 0;
  return file >> number ? number : UINT64_MAX;
}

// Of a line that the kernel gives in KiB.
std::optional<std::uint64_t> bytes_in(const std::filesystem::path& path, std::string_view label) {
  const std::uint64_t kibibytes = number_in(path, label);
  return kibibytes == UINT64_MAX ? std::nullopt : std::optional(kibibytes * 1024);
}

// As a batch system or a container sets it.
std::uint64_t control_group_limit() {
  std::ifstream groups("/proc/self/cgroup");
  std::uint64_t least = UINT64_MAX;
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::filesystem::path group = line.substr(line.find(":/") + 2);; group = group.parent_path()) {
      least = std::min(least, number_in(root / group / (unified ? "memory.max" : "memory.limit_in_bytes")));
      if (!group.has_relative_path()) break;
    }
  }
  return least;
}

std::uint64_t memory_limit() {
  static const std::uint64_t of_group = control_group_limit();
  std::uint64_t most = std::min<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), of_group);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit allowed{};
    getrlimit(resource, &allowed);
    most = std::min<std::uint64_t>(most, allowed.rlim_cur);
  }
  return most;
}

}  // namespace

void require_memory(std::uint64_t bytes, std::string_view work, std::string_view mend) {
  constexpr std::uint64_t always_there = 16 << 20U;
  if (bytes <= always_there || bytes <= memory_limit()) return;
  throw InputError("{} takes at least {:.1f} GB of memory, and there is {:.1f} GB; {}", work,
                   static_cast<double>(bytes) / 1e9, static_cast<double>(memory_limit()) / 1e9, mend);
}

std::uint64_t free_memory() {
  const std::uint64_t limit = memory_limit();
  const std::uint64_t own = bytes_in("/proc/self/status", "VmRSS:").value_or(0);
  return std::min(limit - std::min(own, limit), bytes_in("/proc/meminfo", "MemAvailable:").value_or(limit));
}

std::uint64_t peak_memory() { return bytes_in("/proc/self/status", "VmHWM:").value_or(0); }

void require_free_memory(std::uint64_t bytes) {
  if (bytes > free_memory()) throw std::bad_alloc();
}

}  // namespace foresim
