// What the test programs' patterns share. A program is driver.c and one table of patterns:
//
//   PROGRAM PATTERN BYTES ITERATIONS WORK
//
// WORK is a rank's computing in each iteration, in thousands of dependent multiply-adds.
#pragma once

#include <mpi.h>

struct Run {
  int rank;
  int ranks;
  int bytes;
  long work;
  long iteration;
  char* out;  // both hold ranks + 4 messages
  char* in;
};

struct Pattern {
  const char* name;
  void (*iterate)(const struct Run*);
};

// Ends with a null name.
extern const struct Pattern patterns[];

void compute(const struct Run* run);
