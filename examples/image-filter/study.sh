#!/usr/bin/env bash
# Predicts the image filter at 4, 8 and 16 ranks on three networks, beside the real runs.
# shellcheck source=examples/study.sh
source "$(dirname "$(readlink -f "$0")")/../study.sh"

mpicc -O2 -o draw-image "$sources/draw.c" "$sources/image.c"
mpicc -O2 -g -o image-filter "$sources/filter.c" "$sources/image.c"
./draw-image noisy.ppm
for ranks in 4 8 16; do
  foresim predict --platform ethernet-10m --platform ethernet-100m --platform ethernet-1g -o "p$ranks" -- \
    mpirun -np "$ranks" ./image-filter noisy.ppm clean.ppm
done
foresim scale p{4,8,16}/*.fsim -o report.html
