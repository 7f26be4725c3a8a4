#!/usr/bin/env bash
# Holds a closed formula for the Laplace solver against its simulation on eight two-core nodes.
# shellcheck source=examples/study.sh
source "$(dirname "$(readlink -f "$0")")/../study.sh"

iterations=200
mpicc -O2 -g -o laplace "$sources/laplace.c" -lm
traces=() sizes=()
for side in 128 1024; do
  for ranks in 1 2 4 8 16; do
    traces+=("n$side-p$ranks.fsim") sizes+=("$side")
    foresim record -o "${traces[-1]}" -- mpirun -np "$ranks" ./laplace "$side" "$iterations"
  done
done

# The work for one point is measured first, on one rank.
tc=$(foresim info --json n1024-p1.fsim |
  python3 -c "import json, sys; print(json.load(sys.stdin)['compute_s'] / $iterations / 1024**2)")
relax='n^2/p*tc'
swap='2*(p > 2 ? ts + n*tw : p > 1 ? ts_in + n*tw_in : 0)'
allreduce='(p > 1 ? ts_in + (log2(p)-1)*ts : 0)'
foresim formula "k*($relax + $swap + $allreduce)" "${traces[@]}" --platform "$sources/cluster.toml" \
  --sizes "$(IFS=, && echo "${sizes[*]}")" --let "k=$iterations" --let "tc=$tc" -o report.html
