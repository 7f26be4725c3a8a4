/* two_functions SHARE: each step runs `planted` and `other` between the same two calls, the first with SHARE
   of its work. A step is shorter than the time between two samples. */
#include <mpi.h>
#include <stdlib.h>

static volatile double sink;

static void planted(long rounds) {
  double x = sink;
  for (long i = 0; i < rounds; ++i) x = x * 0.999999 + 1e-7;
  sink = x;
}

static void other(long rounds) {
  double x = sink;
  for (long i = 0; i < rounds; ++i) x = 1 / (x + 1);
  sink = x;
}

int main(int count, char** words) {
  MPI_Init(&count, &words);
  const double share = count > 1 ? atof(words[1]) : 1;
  for (int step = 0; step < 1000; ++step) {
    planted((long)(share * 400000));
    other(100000);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
