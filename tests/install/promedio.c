// Uses the installed header and the user's locale, and writes the mean of the ranks' numbers to a file.
#include <foresim.h>
#include <locale.h>
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  setlocale(LC_ALL, "");
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  foresim_enter("difusión");
  int other = 0;
  MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % ranks, 0, &other, 1, MPI_INT, MPI_ANY_SOURCE, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  foresim_leave("difusión");
  int sum = 0;
  MPI_Reduce(&other, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) {
    FILE* file = fopen(argv[1], "w");
    fprintf(file, "%.1f\n", (double)sum / ranks);
    fclose(file);
  }
  MPI_Finalize();
}
