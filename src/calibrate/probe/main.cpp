// The MPI program that `foresim calibrate` runs. It only measures; calibration.cpp makes the platform.
//
//   probe RESULTS_FILE [--announce]
//   probe --trial                      the shortest of MPI jobs, for `foresim doctor`
#include "calibrate/probe/job.hpp"

namespace foresim::probe {
namespace {

// These are the easiest to disturb, so they are taken three times, seconds apart.
void measure_short_things(Job& job) {
  job.announce("short messages and barriers");
  if (job.neighbours().size() > 1) measure_short_messages(job, job.neighbours()[1], "intranode");
  if (job.leaders().size() > 1) measure_short_messages(job, job.leaders()[1], "network");
  measure_barriers(job);
}

void measure_everything(const std::string& results, bool announces) {
  Job job(results.c_str());
  job.announces = announces;
  measure_first_contact(job);
  job.find_hosts();
#ifdef OPEN_MPI
  job.report("open_mpi", 0, 1);
#endif
  job.announce("the processors");
  measure_processors(job);
  measure_short_things(job);
  if (job.neighbours().size() > 1) {
    job.announce("messages inside a node");
    measure_crowds(job, job.neighbours(), measure_pair(job, job.neighbours()[1], "intranode"), "intranode");
  }
  if (job.leaders().size() > 1) {
    job.announce("messages between two nodes");
    const int large = measure_pair(job, job.leaders()[1], "network");
    job.announce("traffic among many nodes");
    measure_crowds(job, job.leaders(), large, "network");
  }
  measure_short_things(job);
  job.announce("the disk");
  job.among({0}, [&](MPI_Comm) { measure_disk(job, results + ".disk"); });
  measure_short_things(job);
  job.report("finished", 0, 1);
}

}  // namespace
}  // namespace foresim::probe

int main(int argc, char** argv) {
  if (argc != 2 && argc != 3) {
    std::fprintf(stderr, "This program is for foresim calibrate to start.\n");
    return 2;
  }
  MPI_Init(&argc, &argv);
  if (argv[1] == std::string("--trial")) {
    MPI_Barrier(MPI_COMM_WORLD);
  } else {
    foresim::probe::measure_everything(argv[1], argc == 3);
  }
  MPI_Finalize();
}
