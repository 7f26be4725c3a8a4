// The probe's view of its job: where the ranks are, how they take turns, and how results reach the file.
// A result is a line of a name, an argument such as a message's size, and a value; or of a name,
// "=" and a text.
#pragma once

#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include "containers/median.hpp"

namespace foresim::probe {

inline constexpr int largest_message = 1 << 24;

// Stays out of MPI, and leaves the core to a partner that happens to share it.
inline void spin(double seconds) {
  for (const double until = MPI_Wtime() + seconds; MPI_Wtime() < until;) sched_yield();
}

class Job {
 public:
  int rank = 0;
  int size = 0;
  bool announces = false;
  std::vector<char> outgoing = std::vector<char>(largest_message, 1);
  std::vector<char> incoming = std::vector<char>(largest_message, 1);

  // Rank 0 adds the results to this file, so that it shows if there were several.
  explicit Job(const char* results);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  // A host is a network stack: containers on one machine are hosts of their own, whatever their names.
  void find_hosts();
  // The first rank of each host, and the ranks of rank 0's.
  const std::vector<int>& leaders() const { return leaders_; }
  const std::vector<int>& neighbours() const { return ranks_on(0); }
  const std::vector<int>& ranks_on(int host) const { return ranks_by_host_[host]; }
  // Those that the launcher lets a rank run on.
  const cpu_set_t& cpus_of(int other) const { return cpus_[other]; }
  // On rank 0: those of its host that count as the job's.
  const std::vector<int>& cpus_of_host() const { return cpus_of_host_; }

  // These do nothing except on rank 0.
  void report(const std::string& name, double argument, double value) const;
  void report_text(const char* name, const std::string& text) const;
  void announce(const char* step) const;

  // Runs `experiment` on a communicator of these ranks, in this order. The others sleep until it is over,
  // so that they take no core from it.
  template <typename Experiment>
  void among(const std::vector<int>& ranks, Experiment experiment) {
    const auto place = std::ranges::find(ranks, rank);
    MPI_Comm members = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, place == ranks.end() ? MPI_UNDEFINED : 0,
                   static_cast<int>(place - ranks.begin()), &members);
    if (members != MPI_COMM_NULL) {
      experiment(members);
      MPI_Comm_free(&members);
    }
    rest_until_all_are_here();
  }

 private:
  static void rest_until_all_are_here();

  std::FILE* results_ = nullptr;
  std::vector<int> leaders_;
  std::vector<std::vector<int>> ranks_by_host_;
  std::vector<cpu_set_t> cpus_;
  std::vector<int> cpus_of_host_;
};

// The median of what `trial` returns on the first member, over as many trials as fit the time allowed.
// Ranks agree on how many only a few times, since that too is traffic.
template <typename Trial>
double typical(MPI_Comm members, double seconds_allowed, Trial trial) {
  const double start = MPI_Wtime();
  trial();
  std::vector<double> values;
  for (int batch = 3; batch > 0;) {
    for (int i = 0; i < batch; ++i) values.push_back(trial());
    const double spent = MPI_Wtime() - start;
    const auto done = static_cast<double>(values.size());
    batch = static_cast<int>(std::min({done * (seconds_allowed / spent - 1), 4 * done, 2000 - done}));
    MPI_Bcast(&batch, 1, MPI_INT, 0, members);
  }
  return median(values);
}

// The experiments of pair.cpp, crowds.cpp, layout.cpp, memory.cpp and host.cpp. `scope` begins the names of
// their results.
void measure_first_contact(Job& job);
void measure_short_messages(Job& job, int partner, const std::string& scope);
// Returns a size of message that takes some tens of milliseconds, or the largest.
int measure_pair(Job& job, int partner, const std::string& scope);
void measure_crowds(Job& job, const std::vector<int>& ranks, int bytes, const std::string& scope);
void measure_streams(Job& job, int bytes);
void measure_barriers(Job& job);
void measure_layout(Job& job);
void measure_memory(const Job& job);
// Of the two ranks of `members`, with no pause between them.
double empty_round_trip(Job& job, MPI_Comm members);
void measure_processors(Job& job);
void measure_disk(const Job& job, const std::string& path);

}  // namespace foresim::probe
