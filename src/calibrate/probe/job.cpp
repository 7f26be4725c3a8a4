#include "calibrate/probe/job.hpp"

#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>
#include <random>

#include "calibrate/probe/cpus.hpp"
#include "trace/this_machine.hpp"

namespace foresim::probe {
namespace {

struct Whereabouts {
  std::uint64_t kernel = 0;
  std::uint64_t network = 0;
  cpu_set_t cores{};
};

Whereabouts own_whereabouts() {
  const std::string boot = trace::boot_id();
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  struct stat network {};
  stat("/proc/self/ns/net", &network);
  Whereabouts here{std::hash<std::string>{}(boot.empty() ? name.data() : boot), network.st_ino};
  sched_getaffinity(0, sizeof here.cores, &here.cores);
  return here;
}

}  // namespace

Job::Job(const char* results) {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank != 0) return;
  results_ = std::fopen(results, "a");
  if (results_ != nullptr) {
    std::setvbuf(results_, nullptr, _IOFBF, 1 << 20);  // all in one write, which no other job's breaks up
    report("job", std::random_device{}(), 1);
    return;
  }
  std::perror("foresim: the probe's rank 0 must share the output's folder");
  MPI_Abort(MPI_COMM_WORLD, 1);
}

Job::~Job() {
  if (results_ == nullptr) return;
  const bool lost_some = std::ferror(results_) != 0;
  if (std::fclose(results_) == 0 && !lost_some) return;
  std::perror("foresim: the probe cannot write its results");
  MPI_Abort(MPI_COMM_WORLD, 1);
}

void Job::find_hosts() {
  std::vector<Whereabouts> all(size);
  const Whereabouts here = own_whereabouts();
  MPI_Allgather(&here, sizeof here, MPI_BYTE, all.data(), sizeof here, MPI_BYTE, MPI_COMM_WORLD);
  std::map<std::pair<std::uint64_t, std::uint64_t>, int> hosts;
  cpu_set_t cores{};
  bool one_kernel = true;
  for (int other = 0; other < size; ++other) {
    const auto [host, added] = hosts.try_emplace({all[other].kernel, all[other].network}, leaders_.size());
    if (added) leaders_.push_back(other);
    ranks_by_host_.resize(leaders_.size());
    ranks_by_host_[host->second].push_back(other);
    cpus_.push_back(all[other].cores);
    report("host", other, host->second);
    if (all[other].kernel == all[0].kernel) CPU_OR(&cores, &cores, &all[other].cores);
    one_kernel = one_kernel && all[other].kernel == all[0].kernel;
  }
  report("one_kernel", 0, one_kernel ? 1 : 0);
  if (const std::string boot = trace::boot_id(); !boot.empty())
    report("boot_id", static_cast<double>(std::strtoul(boot.c_str(), nullptr, 16)), 1);
  // Ranks that are bound to cores of their own do not show how many the host has.
  const bool bound = CPU_COUNT(&here.cores) < CPU_COUNT(&cores) || CPU_COUNT(&cores) == 1;
  cpus_of_host_ = bound ? online_cpus() : list_of(cores);
  report("cores", 0, static_cast<double>(cpus_of_host_.size()));
}

void Job::report(const std::string& name, double argument, double value) const {
  if (results_ != nullptr) std::fprintf(results_, "%s %.0f %.9g\n", name.c_str(), argument, value);
}

void Job::report_text(const char* name, const std::string& text) const {
  if (results_ != nullptr) std::fprintf(results_, "%s = %s\n", name, text.c_str());
}

void Job::announce(const char* step) const {
  if (rank == 0 && announces) std::fprintf(stderr, "foresim: measuring %s\n", step);
}

void Job::rest_until_all_are_here() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) usleep(5000);
  MPI_Barrier(MPI_COMM_WORLD);
}

}  // namespace foresim::probe
