// The communication of textbook parallel algorithms.
#include <stddef.h>

#include "driver.h"

enum { max_ranks = 256 };

// Conjugate gradients: gather the vector, multiply, and take two dot products.
static void gradient(const struct Run* run) {
  MPI_Allgather(run->out, run->bytes, MPI_BYTE, run->in, run->bytes, MPI_BYTE, MPI_COMM_WORLD);
  compute(run);
  for (int product = 0; product < 2; product++)
    MPI_Allreduce(run->out, run->in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

// Between a tenth of the bytes and all of them, differing by pair and iteration.
static int bucket(const struct Run* run, int from, int to) {
  const unsigned mixed = (unsigned)(from * 31L + to * 131L + run->iteration * 977) * 2654435761U;
  return (int)((long)run->bytes * (10 + (mixed >> 16U) % 91) / 100);
}

// Bucket sort: exchange the counts, then buckets of uneven sizes.
static void sort(const struct Run* run) {
  int sent[max_ranks];
  int received[max_ranks];
  int offsets[max_ranks];
  compute(run);
  for (int peer = 0; peer < run->ranks; peer++) {
    sent[peer] = bucket(run, run->rank, peer);
    offsets[peer] = peer * run->bytes;
  }
  MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, MPI_COMM_WORLD);
  MPI_Alltoallv(run->out, sent, offsets, MPI_BYTE, run->in, received, offsets, MPI_BYTE, MPI_COMM_WORLD);
}

// N bodies: each rank's particles travel round a ring.
static void bodies(const struct Run* run) {
  compute(run);
  MPI_Sendrecv_replace(run->in, run->bytes, MPI_BYTE, (run->rank + 1) % run->ranks, 0,
                       (run->rank + run->ranks - 1) % run->ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// Matrix product: panels are broadcast along the rows and columns of a grid that is two ranks wide.
static void panels(const struct Run* run) {
  static MPI_Comm row;
  static MPI_Comm column;
  if (run->iteration == 0) {
    MPI_Comm_split(MPI_COMM_WORLD, run->rank / 2, 0, &row);
    MPI_Comm_split(MPI_COMM_WORLD, run->rank % 2, 0, &column);
  }
  MPI_Bcast(run->in, run->bytes, MPI_BYTE, (int)(run->iteration % 2), row);
  MPI_Bcast(run->out, run->bytes, MPI_BYTE, (int)(run->iteration % (run->ranks / 2)), column);
  compute(run);
}

// A wave crosses such a grid from one corner, and then comes back.
static void wavefront(const struct Run* run) {
  const int step = run->iteration % 2 == 0 ? 1 : -1;
  const int first_column = (run->rank % 2 == 0) == (step > 0);
  const int before = run->rank - 2 * step;
  const int after = run->rank + 2 * step;
  if (!first_column)
    MPI_Recv(run->in, run->bytes, MPI_BYTE, run->rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (before >= 0 && before < run->ranks)
    MPI_Recv(run->in, run->bytes, MPI_BYTE, before, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  compute(run);
  if (first_column) MPI_Send(run->out, run->bytes, MPI_BYTE, run->rank ^ 1, 0, MPI_COMM_WORLD);
  if (after >= 0 && after < run->ranks) MPI_Send(run->out, run->bytes, MPI_BYTE, after, 0, MPI_COMM_WORLD);
}

static void scatter(const struct Run* run) {
  MPI_Scatter(run->out, run->bytes, MPI_BYTE, run->in, run->bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
  compute(run);
  MPI_Gather(run->out, run->bytes, MPI_BYTE, run->in, run->bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
}

// Multigrid: a halo exchange along a line at each level, a quarter the size of the one before.
static void multigrid(const struct Run* run) {
  const int left = run->rank > 0 ? run->rank - 1 : MPI_PROC_NULL;
  const int right = run->rank + 1 < run->ranks ? run->rank + 1 : MPI_PROC_NULL;
  compute(run);
  for (int bytes = run->bytes; bytes >= 64; bytes /= 4) {
    MPI_Sendrecv(run->out, bytes, MPI_BYTE, right, 0, run->in, bytes, MPI_BYTE, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv(run->out, bytes, MPI_BYTE, left, 0, run->in, bytes, MPI_BYTE, right, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  }
}

// Clustering: sum every rank's centres at the root, and hand out the new ones.
static void centres(const struct Run* run) {
  compute(run);
  MPI_Reduce(run->out, run->in, run->bytes / (int)sizeof(double), MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  MPI_Bcast(run->in, run->bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
}

const struct Pattern patterns[] = {{"gradient", gradient},   {"sort", sort},           {"bodies", bodies},
                                   {"panels", panels},       {"wavefront", wavefront}, {"scatter", scatter},
                                   {"multigrid", multigrid}, {"centres", centres},     {NULL, NULL}};
