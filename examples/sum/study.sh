#!/usr/bin/env bash
# Finds the grain at which a parallel sum pays on a hypercube, a mesh and a ring.
# shellcheck source=examples/study.sh
source "$(dirname "$(readlink -f "$0")")/../study.sh"

mpicc -O2 -g -o sum "$sources/sum.c"
foresim study --ranks 1,4,16,64 --sizes 1e5,1e6,1e7 --efficiency 0.5 -o . \
  --platform "$sources/hypercube.toml" --platform "$sources/mesh.toml" --platform "$sources/ring.toml" -- \
  mpirun -np '{p}' ./sum '{n}'
