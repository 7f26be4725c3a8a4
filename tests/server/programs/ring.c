// Passes a block round the ranks. Its first argument chooses a way to go wrong; any other is printed.
#include <math.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { block_length = 100000 };

static void misbehave(const char* how, int rank, double* block) {
  if (strcmp(how, "crash") == 0 && rank == 1) raise(SIGSEGV);
  if (strcmp(how, "abort") == 0 && rank == 1) MPI_Abort(MPI_COMM_WORLD, 3);
  if (strcmp(how, "misuse") == 0) MPI_Send(block, 1, MPI_DOUBLE, 999, 0, MPI_COMM_WORLD);
  for (int line = 0; strcmp(how, "chatter") == 0 && rank == 0 && line < 200000; ++line)
    printf("line %d\n", line);
  if (strcmp(how, "hang") != 0) return;
  signal(SIGTERM, SIG_IGN);
  printf("process %d hangs\n", (int)getpid());
  fflush(stdout);
  for (;;) pause();
}

int main(int argc, char** argv) {
  static double block[block_length];
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int round = 0; round < 5; ++round) {
    for (int i = 0; i < block_length; ++i) block[i] = cos(block[i] + i);
    MPI_Sendrecv_replace(block, block_length, MPI_DOUBLE, (rank + 1) % ranks, 0, (rank + ranks - 1) % ranks,
                         0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  if (argc > 1) misbehave(argv[1], rank, block);
  for (int i = 1; rank == 0 && i < argc; ++i) printf("argument [%s]\n", argv[i]);
  if (rank == 0) printf("ring of %d\n", ranks);
  MPI_Finalize();
  return 0;
}
