// The first host's caches and memory: what one core gets from each level, and what a memory domain gives all
// of its cores at once.
#include <barrier>
#include <fstream>
#include <mutex>
#include <set>
#include <thread>

#include "calibrate/probe/cpus.hpp"
#include "calibrate/probe/job.hpp"
#include "trace/memory_levels.hpp"

namespace foresim::probe {
namespace {

std::string processor_name() {
  std::ifstream lines("/proc/cpuinfo");
  for (std::string line; std::getline(lines, line);) {
    if (const std::size_t colon = line.find(": ");
        line.starts_with("model name") && colon != std::string::npos)
      return line.substr(colon + 2);
  }
  return {};
}

// One CPU of each core.
std::vector<int> cores_in_domain_of(int own_cpu, const std::vector<int>& cpus) {
  const CpuLocation own = location_of(own_cpu);
  std::set<int> seen;
  std::vector<int> cores;
  for (const int cpu : cpus) {
    const CpuLocation location = location_of(cpu);
    if (distance_between(own, location) <= 1 && seen.insert(location.core).second) cores.push_back(cpu);
  }
  return cores;
}

struct Streaming {
  int cores = 0;  // that the system let it use
  double bytes_a_second = 0;
};

// The threads start each pass together, and the best pass counts, as it does for one core.
Streaming stream_on(const std::vector<int>& cpus, std::size_t bytes_each) {
  using Clock = std::chrono::steady_clock;
  struct Pass {
    Clock::time_point start = Clock::time_point::max();
    Clock::time_point end = Clock::time_point::min();
    double bytes = 0;
  };
  std::array<Pass, 12> passes;
  Streaming streaming;
  std::mutex guard;
  std::barrier together(std::ssize(cpus));
  const auto stream = [&](int cpu) {
    if (!run_on(cpu)) return together.arrive_and_drop();
    const trace::caches::TriadMemory memory(bytes_each);
    if (memory.start() == nullptr) return together.arrive_and_drop();
    for (Pass& pass : passes) {
      together.arrive_and_wait();
      const Clock::time_point start = Clock::now();
      const double moved = trace::caches::run_triad(memory.start(), bytes_each);
      const Clock::time_point end = Clock::now();
      const std::lock_guard lock(guard);
      pass = {std::min(pass.start, start), std::max(pass.end, end), pass.bytes + moved};
      if (&pass == passes.data()) ++streaming.cores;
    }
  };
  std::vector<std::jthread> threads;
  threads.reserve(cpus.size());
  for (const int cpu : cpus) threads.emplace_back(stream, cpu);
  threads.clear();
  if (streaming.cores == 0) return streaming;
  for (const Pass& pass : passes) {
    const double rate = pass.bytes / std::chrono::duration<double>(pass.end - pass.start).count();
    streaming.bytes_a_second = std::max(streaming.bytes_a_second, rate);
  }
  return streaming;
}

}  // namespace

void measure_memory(const Job& job) {
  job.report_text("processor", processor_name());
  const std::vector<trace::MemoryLevel> levels = trace::measure_memory_levels();
  if (levels.empty()) return;
  for (std::size_t cache = 0; cache + 1 < levels.size(); ++cache) {
    const auto level = static_cast<double>(cache + 2);
    job.report("cache.size", level, static_cast<double>(levels[cache].size.count()));
    job.report("cache.bandwidth", level, levels[cache].bandwidth.bytes_per_second());
  }
  job.report("core_memory_bandwidth", 0, levels.back().bandwidth.bytes_per_second());

  const trace::MemoryLevel& last_cache = levels[levels.size() - 2];
  const std::vector<int> cpus = cores_in_domain_of(std::max(sched_getcpu(), 0), job.cpus_of_host());
  if (cpus.empty()) return;
  const std::size_t share = last_cache.size.count() / std::min<std::size_t>(last_cache.cores, cpus.size());
  const Streaming all = stream_on(cpus, std::clamp<std::size_t>(4 * share, 16 << 20, 384 << 20));
  if (all.cores == 0) return;
  job.report("domain.cores", 0, static_cast<double>(cpus.size()));
  job.report("domain.bandwidth", all.cores, all.bytes_a_second);
}

}  // namespace foresim::probe
