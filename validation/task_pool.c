// A master deals out tasks of unlike lengths to whoever is free. A task is a sleep, so that any number of
// workers can run on a few cores, or a stretch of computing. Rank 1 takes SLOWNESS times as long.
//
//   task_pool TASKS MICROSECONDS SLOWNESS sleep|compute
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { task_tag, stop_tag };

static void deal(int workers, int tasks) {
  int dealt = 0;
  int busy = 0;
  for (int worker = 1; worker <= workers; worker++) {
    MPI_Send(&dealt, 1, MPI_INT, worker, dealt < tasks ? task_tag : stop_tag, MPI_COMM_WORLD);
    if (dealt < tasks) dealt++, busy++;
  }
  while (busy > 0) {
    double result = 0;
    MPI_Status status;
    MPI_Recv(&result, 1, MPI_DOUBLE, MPI_ANY_SOURCE, task_tag, MPI_COMM_WORLD, &status);
    MPI_Send(&dealt, 1, MPI_INT, status.MPI_SOURCE, dealt < tasks ? task_tag : stop_tag, MPI_COMM_WORLD);
    if (dealt < tasks) {
      dealt++;
    } else {
      busy--;
    }
  }
}

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void spend(double seconds, int asleep) {
  if (asleep) {
    const long nanoseconds = (long)(seconds * 1e9);
    nanosleep(&(struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000}, NULL);
    return;
  }
  volatile double value = 1;
  for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
    for (int step = 0; step < 2000; step++) value = value * 0.999 + 0.5;
  }
}

static void serve(double mean_seconds, int asleep) {
  for (;;) {
    int task = 0;
    MPI_Status status;
    MPI_Recv(&task, 1, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    if (status.MPI_TAG == stop_tag) return;
    const double seconds = mean_seconds * (0.5 + (task * 37 % 101) / 100.0);
    spend(seconds, asleep);
    MPI_Send(&seconds, 1, MPI_DOUBLE, 0, task_tag, MPI_COMM_WORLD);
  }
}

int main(int argc, char** argv) {
  if (argc != 5) {
    fprintf(stderr, "usage: task_pool TASKS MICROSECONDS SLOWNESS sleep|compute\n");
    return 2;
  }
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  if (rank == 0) {
    deal(ranks - 1, (int)strtol(argv[1], NULL, 10));
    printf("seconds %.6f\n", MPI_Wtime() - start);
  } else {
    serve(1e-6 * strtod(argv[2], NULL) * (rank == 1 ? strtod(argv[3], NULL) : 1),
          strcmp(argv[4], "sleep") == 0);
  }
  MPI_Finalize();
  return 0;
}
