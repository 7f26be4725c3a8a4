#include "record/identity.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <string>

#include "record/clock.hpp"
#include "record/system.hpp"
#include "trace/memory_levels.hpp"

namespace foresim::record {
namespace {

void store_text(std::string_view text, std::span<char> field) { text.copy(field.data(), field.size() - 1); }

// CLOCK_MONOTONIC is the same wherever the kernel's boot and the time namespace's offset are.
std::string name_of_clock() {
  std::array<char, 128> space{};
  const std::string_view offsets = read_start("/proc/self/timens_offsets", space);
  return boot_id().empty() ? "" : boot_id() + "\n" + std::string(offsets.substr(0, offsets.find('\n')));
}

std::string name_of_job() {
  if (const char* name = std::getenv("PMIX_NAMESPACE")) return name;
  const char* step = std::getenv("SLURM_STEP_ID");
  const char* job = std::getenv("SLURM_JOB_ID");
  return job != nullptr && step != nullptr ? std::string(job) + "." + step : "";
}

}  // namespace

const std::string& boot_id() {
  static const auto& id = *new std::string(trace::boot_id());
  return id;
}

void describe_memory(PartHeader& header) {
  const char* launch_host = std::getenv(launch_host_variable);
  if (launch_host != nullptr && std::string_view(launch_host) == header.host.data()) return;
  const KeepErrno keep;
  const std::vector<trace::MemoryLevel> levels = trace::measure_memory_levels();
  for (std::size_t index = 0; index < levels.size() && levels.size() <= header.memory_levels.size(); ++index)
    header.memory_levels[index] = {levels[index].size.count(), levels[index].cores,
                                   levels[index].bandwidth.bytes_per_second()};
}

void describe_process(PartHeader& header, std::string_view library) {
  header.calendar_offset = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC);
  store_text(name_of_clock(), header.clock);
  store_text(name_of_job(), header.job);
  store_text(library, header.library);
  const std::size_t length =
      read_start("/proc/self/cmdline", std::span(header.command).first(header.command.size() - 1)).size();
  if (length > 0) std::ranges::replace(std::span(header.command).first(length - 1), '\0', ' ');
  sched_getaffinity(0, sizeof header.cores, reinterpret_cast<cpu_set_t*>(header.cores.data()));
}

}  // namespace foresim::record
