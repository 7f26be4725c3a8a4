#!/usr/bin/env python3
"""Prints how the flow model's time and memory grow with the ranks, and with a trace's length."""

import argparse
import math
import tempfile
from pathlib import Path

from costs import Cost, declare_foresim, foresim_cost, run

PLATFORM = """\
network = { topology = "fat-tree", taper = 2, bandwidth = "1GB/s", latency = "1us" }
mpi.algorithms.allreduce = "recursive-doubling"  # the count of messages assumes it
"""
LENGTH_RANKS = 1024


def halo_cost(foresim: Path, ranks: int, iterations: int, folder: Path) -> Cost:
    size = ["--ranks", str(ranks), "--iterations", str(iterations)]
    work = ["--bytes", "8KiB", "--work", "1ms", "--imbalance", "0.05"]
    run([str(foresim), "generate", "halo2d", *size, *work, "-o", "halo.fsim"], folder)
    simulate = [str(foresim), "simulate", "halo.fsim", "--platform", "tree.toml"]
    return foresim_cost(simulate, folder, runs=3 if ranks <= 2**14 else 1)


def print_by_ranks(foresim: Path, most: int, folder: Path) -> None:
    print("| Ranks | Messages | CPU | A message | Peak memory | A rank |\n" + "|---" * 6 + "|")
    for ranks in (4**power for power in range(5, 12) if 4**power <= most):
        iterations = max(2, 2**15 // ranks)
        cost = halo_cost(foresim, ranks, iterations, folder)
        messages = ranks * iterations * (4 + int(math.log2(ranks)))
        time = f"{cost.cpu_s:.2f} s | {cost.cpu_s / messages * 1e6:.2f} µs"
        memory = f"{cost.peak_bytes / 1e6:.0f} MB | {cost.peak_bytes / ranks / 1024:.2f} KiB"
        print(f"| {ranks:,} | {messages:,} | {time} | {memory} |", flush=True)


def print_by_length(foresim: Path, iterations: int, folder: Path) -> None:
    short, long = (halo_cost(foresim, LENGTH_RANKS, iterations * times, folder) for times in (1, 10))
    print(
        f"\nOn {LENGTH_RANKS} ranks, {iterations * 10} iterations take {long.cpu_s / short.cpu_s:.1f} times "
        f"the time of {iterations}, and {long.peak_bytes / short.peak_bytes:.2f} times the memory."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--most-ranks", type=int, default=2**20, metavar="N")
    parser.add_argument("--iterations", type=int, default=400, help="of the shorter of the two lengths")
    declare_foresim(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "tree.toml").write_text(PLATFORM)
        print_by_ranks(options.foresim, options.most_ranks, folder)
        print_by_length(options.foresim, options.iterations, folder)


if __name__ == "__main__":
    main()
