// Programs whose communication changes its shape with the number of ranks. BYTES and WORK are those of the
// whole problem, which the ranks share out.
#include <stddef.h>

#include "driver.h"

static void compute_share(const struct Run* run, long parts) {
  struct Run share = *run;
  share.work = run->work / parts;
  compute(&share);
}

// A periodic cube on MPI's own grid, with a norm in every tenth step. BYTES is a face of the whole cube.
static void cube(const struct Run* run) {
  static MPI_Comm grid;
  static int sizes[3];
  if (run->iteration == 0) {
    MPI_Dims_create(run->ranks, 3, sizes);
    MPI_Cart_create(MPI_COMM_WORLD, 3, sizes, (int[]){1, 1, 1}, 0, &grid);
  }
  for (int axis = 0; axis < 3; axis++) {
    const int face = run->bytes / (run->ranks / sizes[axis]);
    for (int way = -1; way <= 1; way += 2) {
      int from = 0;
      int to = 0;
      MPI_Cart_shift(grid, axis, way, &from, &to);
      MPI_Sendrecv(run->out, face, MPI_BYTE, to, 0, run->in, face, MPI_BYTE, from, 0, grid,
                   MPI_STATUS_IGNORE);
    }
  }
  compute_share(run, run->ranks);
  if (run->iteration % 10 == 9) MPI_Allreduce(run->out, run->in, 1, MPI_DOUBLE, MPI_SUM, grid);
}

// A cube with walls, on a grid that the program works out by itself, with faces, edges and corners.
static void box(const struct Run* run) {
  int sizes[3] = {0};
  MPI_Dims_create(run->ranks, 3, sizes);
  int side = 1;
  while (8L * (side + 1) * (side + 1) <= run->bytes) side++;
  const int here[3] = {run->rank % sizes[0], run->rank / sizes[0] % sizes[1],
                       run->rank / sizes[0] / sizes[1]};
  MPI_Request requests[52];
  int posted = 0;
  size_t offset = 0;
  for (int way = 0; way < 27; way++) {
    const int step[3] = {way % 3 - 1, way / 3 % 3 - 1, way / 9 - 1};
    int peer = 0;
    int bytes = 8;
    int inside = way != 13;
    for (int axis = 2; axis >= 0; axis--) {
      const int there = here[axis] + step[axis];
      inside = inside && there >= 0 && there < sizes[axis];
      peer = peer * sizes[axis] + there;
      if (step[axis] == 0) bytes *= side / sizes[axis];
    }
    if (!inside) continue;
    MPI_Irecv(run->in + offset, bytes, MPI_BYTE, peer, 26 - way, MPI_COMM_WORLD, &requests[posted++]);
    MPI_Isend(run->out, bytes, MPI_BYTE, peer, way, MPI_COMM_WORLD, &requests[posted++]);
    offset += bytes;
  }
  MPI_Waitall(posted, requests, MPI_STATUSES_IGNORE);
  compute_share(run, run->ranks);
}

// Forces between all pairs: in each step every rank's particles visit every other rank.
static void ring(const struct Run* run) {
  for (int visit = 1; visit < run->ranks; visit++) {
    compute_share(run, (long)run->ranks * run->ranks);
    MPI_Sendrecv_replace(run->in, run->bytes / run->ranks, MPI_BYTE, (run->rank + 1) % run->ranks, 0,
                         (run->rank + run->ranks - 1) % run->ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Allreduce(run->out, run->in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

// A transpose by pairwise messages.
static void transpose(const struct Run* run) {
  const int block = run->bytes / run->ranks / run->ranks;
  compute_share(run, run->ranks);
  for (int shift = 1; shift < run->ranks; shift++) {
    MPI_Sendrecv(run->out, block, MPI_BYTE, (run->rank + shift) % run->ranks, 0, run->in, block, MPI_BYTE,
                 (run->rank + run->ranks - shift) % run->ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

// A sum up a binomial tree, and then an exchange across a hypercube. The ranks are a power of two.
static void trees(const struct Run* run) {
  compute_share(run, run->ranks);
  for (int distance = 1; distance < run->ranks; distance *= 2) {
    if (run->rank & distance) {
      MPI_Send(run->out, run->bytes, MPI_BYTE, run->rank - distance, 0, MPI_COMM_WORLD);
      break;
    }
    MPI_Recv(run->in, run->bytes, MPI_BYTE, run->rank + distance, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  for (int distance = 1; distance < run->ranks; distance *= 2) {
    MPI_Sendrecv(run->out, run->bytes, MPI_BYTE, run->rank ^ distance, 1, run->in, run->bytes, MPI_BYTE,
                 run->rank ^ distance, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

const struct Pattern patterns[] = {{"cube", cube},           {"box", box},     {"ring", ring},
                                   {"transpose", transpose}, {"trees", trees}, {NULL, NULL}};
