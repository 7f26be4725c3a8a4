// Common patterns of communication.
#include <stddef.h>

#include "driver.h"

// The master hands each worker a task, and takes the smaller results as they come.
static void farm(const struct Run* run) {
  if (run->rank > 0) {
    MPI_Recv(run->in, run->bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    compute(run);
    MPI_Send(run->out, run->bytes / 4, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    return;
  }
  for (int worker = 1; worker < run->ranks; worker++)
    MPI_Send(run->out, run->bytes, MPI_BYTE, worker, 0, MPI_COMM_WORLD);
  for (int worker = 1; worker < run->ranks; worker++) {
    MPI_Recv(run->in, run->bytes, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

// A periodic grid that is two ranks wide.
static void halo(const struct Run* run) {
  const int peers[4] = {run->rank ^ 1, run->rank ^ 1, (run->rank + 2) % run->ranks,
                        (run->rank + run->ranks - 2) % run->ranks};
  MPI_Request requests[8];
  compute(run);
  for (int side = 0; side < 4; side++) {
    MPI_Irecv(run->in + (size_t)side * run->bytes, run->bytes, MPI_BYTE, peers[side], side ^ 1,
              MPI_COMM_WORLD, &requests[side]);
  }
  for (int side = 0; side < 4; side++) {
    MPI_Isend(run->out, run->bytes, MPI_BYTE, peers[side], side, MPI_COMM_WORLD, &requests[4 + side]);
  }
  MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
}

static void alltoall(const struct Run* run) {
  compute(run);
  MPI_Alltoall(run->out, run->bytes, MPI_BYTE, run->in, run->bytes, MPI_BYTE, MPI_COMM_WORLD);
}

static void allreduce(const struct Run* run) {
  compute(run);
  MPI_Allreduce(run->out, run->in, run->bytes / (int)sizeof(double), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void broadcast(const struct Run* run) {
  MPI_Bcast(run->in, run->bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
  compute(run);
}

static void pipeline(const struct Run* run) {
  if (run->rank > 0)
    MPI_Recv(run->in, run->bytes, MPI_BYTE, run->rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  compute(run);
  if (run->rank + 1 < run->ranks) MPI_Send(run->out, run->bytes, MPI_BYTE, run->rank + 1, 0, MPI_COMM_WORLD);
}

static void exchange(const struct Run* run) {
  compute(run);
  MPI_Sendrecv(run->out, run->bytes, MPI_BYTE, run->rank ^ 1, 0, run->in, run->bytes, MPI_BYTE, run->rank ^ 1,
               0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// An exchange that tries to hide behind the computing.
static void overlap(const struct Run* run) {
  MPI_Request requests[2];
  MPI_Irecv(run->in, run->bytes, MPI_BYTE, run->rank ^ 1, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(run->out, run->bytes, MPI_BYTE, run->rank ^ 1, 0, MPI_COMM_WORLD, &requests[1]);
  compute(run);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

const struct Pattern patterns[] = {{"farm", farm},           {"halo", halo},           {"alltoall", alltoall},
                                   {"allreduce", allreduce}, {"broadcast", broadcast}, {"pipeline", pipeline},
                                   {"exchange", exchange},   {"overlap", overlap},     {NULL, NULL}};
