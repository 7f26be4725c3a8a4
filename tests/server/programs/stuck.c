// Never ends. Its argument chooses how, and each rank says when it is about to wait.
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  int words[8] = {0};
  MPI_Request requests[8];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int before = (rank + ranks - 1) % ranks;
  const int last = ranks - 1;
  MPI_Barrier(MPI_COMM_WORLD);
  printf("rank %d is there\n", rank);
  fflush(stdout);
  if (strcmp(argv[1], "ring") == 0) {
    MPI_Recv(words, 1, MPI_INT, before, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // ring
  } else if (rank == last) {
    for (;;) pause();
  } else if (rank == 0) {
    for (int peer = 1; peer <= last; ++peer)
      MPI_Irecv(&words[peer], 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[peer]);
    MPI_Waitall(last, &requests[1], MPI_STATUSES_IGNORE);
  } else {
    MPI_Send(words, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
