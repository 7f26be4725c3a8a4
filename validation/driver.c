#include "driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void compute(const struct Run* run) {
  volatile double kept = 1;
  double value = kept;
  for (long step = 0; step < 1000 * run->work; step++) value = value * 0.999 + 0.5;
  kept = value;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  struct Run run = {0};
  MPI_Comm_rank(MPI_COMM_WORLD, &run.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &run.ranks);
  void (*iterate)(const struct Run*) = NULL;
  for (size_t i = 0; argc == 5 && patterns[i].name != NULL; i++) {
    if (strcmp(argv[1], patterns[i].name) == 0) iterate = patterns[i].iterate;
  }
  if (iterate == NULL || run.ranks % 2 != 0) {
    fprintf(stderr, "usage: %s PATTERN BYTES ITERATIONS WORK, on an even number of ranks\n", argv[0]);
    MPI_Finalize();
    return 2;
  }
  run.bytes = (int)strtol(argv[2], NULL, 10);
  run.work = strtol(argv[4], NULL, 10);
  run.out = calloc(run.ranks + 4, run.bytes);
  run.in = calloc(run.ranks + 4, run.bytes);
  const long iterations = strtol(argv[3], NULL, 10);
  for (; run.iteration < iterations; run.iteration++) iterate(&run);
  free(run.out);
  free(run.in);
  MPI_Finalize();
  return 0;
}
