#include "calibrate/probe/cpus.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "trace/this_machine.hpp"

namespace foresim::probe {

CpuLocation location_of(int cpu) {
  const std::filesystem::path folder = trace::folder_of_cpu(cpu);
  CpuLocation location{.core = cpu};
  std::ifstream(folder / "topology/thread_siblings_list") >> location.core;
  std::ifstream(folder / "topology/physical_package_id") >> location.socket;
  for (const std::string& cache : trace::folders_of_caches(folder))
    std::ifstream(cache + "/shared_cpu_list") >> location.cache;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    if (const std::string name = entry.path().filename(); name.starts_with("node"))
      location.domain = std::atoi(name.c_str() + 4);
  }
  return location;
}

int distance_between(const CpuLocation& a, const CpuLocation& b) {
  if (a.socket != b.socket) return 3;
  if (a.domain != b.domain) return 2;
  return a.cache == b.cache ? 0 : 1;
}

std::vector<int> online_cpus() {
  std::vector<int> cpus;
  for (int cpu = 0; cpu < std::min<long>(sysconf(_SC_NPROCESSORS_CONF), CPU_SETSIZE); ++cpu) {
    int online = 1;  // a CPU that cannot be taken offline does not say
    std::ifstream(trace::folder_of_cpu(cpu) + "/online") >> online;
    if (online != 0) cpus.push_back(cpu);
  }
  return cpus;
}

std::vector<int> list_of(const cpu_set_t& cpus) {
  std::vector<int> list;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &cpus)) list.push_back(cpu);
  }
  return list;
}

bool run_on(const cpu_set_t& cpus) { return sched_setaffinity(0, sizeof cpus, &cpus) == 0; }

bool run_on(int cpu) {
  cpu_set_t only{};
  CPU_SET(cpu, &only);
  return run_on(only);
}

}  // namespace foresim::probe
