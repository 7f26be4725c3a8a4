#!/usr/bin/env bash
# bench/viewer/large_traces.sh FOLDER: times foresim view in Chromium on 1 and 100 million calls of 1024 ranks,
# and on 20 million calls of 65,536 ranks. The traces stay in FOLDER for the next time.
set -euo pipefail
root=$(readlink -f "$(dirname "$0")/../..")
mkdir -p "${1:?name a folder with 1 GB free}"
cd "$1"

# halo RANKS ITERATIONS TIMES: a simulated halo exchange, and the same so many times in a row.
halo() {
  [[ -f halo-$1-long.fsim ]] && return
  "$root/build/bin/foresim" generate halo2d --ranks "$1" --iterations "$2" --imbalance 0.3 -o plan.fsim
  "$root/build/bin/foresim" simulate plan.fsim --platform ethernet-1g --model latency -o "halo-$1.fsim"
  "$root/build/bench/viewer/repeat-trace" "halo-$1.fsim" "$3" "halo-$1-long.fsim"
}

halo 1024 98 100 >&2
halo 65536 3 10 >&2
npm --prefix "$root/viewer" run --silent bench -- "$PWD"/halo-{1024,1024-long,65536-long}.fsim
