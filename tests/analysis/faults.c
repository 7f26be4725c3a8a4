/* An MPI program with one planted fault, chosen by its argument. The tests find lines by their comments. */
#include <fcntl.h>
#include <foresim.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int rank, size;

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void work(double milliseconds) {
  const double until = cpu_seconds() + milliseconds / 1000;
  while (cpu_seconds() < until) continue;
}

static void exchange(void) {
  double out = 0;
  double in = 0;
  MPI_Request requests[2];
  MPI_Irecv(&in, 1, MPI_DOUBLE, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &requests[0]); /* exchange */
  MPI_Isend(&out, 1, MPI_DOUBLE, (rank + 1) % size, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* The second phase is the longer one, and is even. */
static void two_phases(double first_ms, int sleeps) {
  for (int step = 0; step < 10; ++step) {
    if (sleeps) {
      usleep((useconds_t)(1000 * first_ms));
    } else {
      work(first_ms);
    }
    exchange();
    foresim_enter("even");
    work(10);
    foresim_leave("even");
    double sum = 0;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
}

static void serial_chain(void) {
  for (int step = 0; step < 5; ++step) {
    int token = 0;
    if (rank > 0 || step > 0)
      MPI_Recv(&token, 1, MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    work(8);
    if (rank < size - 1 || step < 4)
      MPI_Send(&token, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD); /* chain */
  }
}

static void small_messages(void) {
  work(5);
  for (int i = 0; i < 50000; ++i) {
    double value = i;
    if (rank == size - 1) MPI_Send(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD); /* small */
    if (rank == 0) MPI_Recv(&value, 1, MPI_DOUBLE, size - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

static void one_writer(int formats) {
  enum { block = 1 << 20 };
  char* bytes = calloc(block, 1);
  for (int step = 0; step < 3; ++step) {
    work(2);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == size - 1 && formats) {
      FILE* file = fopen("out.txt", "w");
      for (int i = 0; i < 200000; ++i) fprintf(file, "%d %.12f\n", i, i / 7.0); /* print */
      fclose(file);
    } else if (rank == size - 1) {
      const int file = creat("out.bin", 0600);
      for (int i = 0; i < 40; ++i) {
        if (pwrite(file, bytes, block, (off_t)(i % 8) * block) != block) abort(); /* write */
      }
      close(file);
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
  free(bytes);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const char* fault = argv[1];
  if (strcmp(fault, "none") == 0) two_phases(2, 0);
  if (strcmp(fault, "slow") == 0) two_phases(rank == size / 2 ? 9 : 2, 0);
  if (strcmp(fault, "sleepy") == 0) two_phases(rank == size / 2 ? 14 : 2, 1);
  if (strcmp(fault, "chain") == 0) serial_chain();
  if (strcmp(fault, "small") == 0) small_messages();
  if (strcmp(fault, "write") == 0) one_writer(0);
  if (strcmp(fault, "print") == 0) one_writer(1);
  MPI_Finalize();
  return 0;
}
