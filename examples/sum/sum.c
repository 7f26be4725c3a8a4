// Sums N numbers, the first terms of 1/1² + 1/2² + ..., which tends to π²/6. Each rank sums its share, and
// the partial sums then reach rank 0 by halving.
//
//   mpirun -np 16 sum N
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static double own_sum(long long numbers, int rank, int ranks) {
  double sum = 0;
  for (long long i = rank + 1; i <= numbers; i += ranks) sum += 1 / ((double)i * (double)i);
  return sum;
}

// In each round half of the remaining ranks hand their sums on and drop out. The distance doubles each time,
// which is one hop on a hypercube, and ever more hops on a mesh or a ring.
static double halve(double sum, int rank, int ranks) {
  for (int distance = 1; distance < ranks; distance *= 2) {
    if (rank & distance) {
      MPI_Send(&sum, 1, MPI_DOUBLE, rank - distance, 0, MPI_COMM_WORLD);
      break;
    }
    if (rank + distance < ranks) {
      double other = 0;
      MPI_Recv(&other, 1, MPI_DOUBLE, rank + distance, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      sum += other;
    }
  }
  return sum;
}

int main(int argc, char** argv) {
  const double numbers = argc == 2 ? strtod(argv[1], NULL) : 0;
  if (!(numbers >= 1 && numbers <= 1e15)) {
    fprintf(stderr, "usage: sum N, with N from 1 to 1e15\n");
    return 2;
  }
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const double sum = halve(own_sum((long long)numbers, rank, ranks), rank, ranks);
  MPI_Finalize();
  if (rank == 0) printf("sum %.6f\n", sum);
  return 0;
}
