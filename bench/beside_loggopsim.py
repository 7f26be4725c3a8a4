#!/usr/bin/env python3
"""Runs the latency model on the halo, beside LogGOPSim if it and its txt2bin are on the PATH."""

import argparse
import re
import shutil
import sys
import tempfile
from pathlib import Path

import workloads
from costs import Cost, cost_of, declare_foresim, foresim_cost, median, run

# Two links of 1 us, a nanosecond a byte, and no overheads.
PEER = ["LogGOPSim", "-f", "halo.bin", "-b", "-L", "2000", "-G", "1", "-o", "0", "-g", "0", "-O", "0"]
PLATFORM = """\
network = { bandwidth = "1GB/s", latency = "1us" }
mpi.algorithms.allreduce = "recursive-doubling"  # as in the peer's schedule
"""
ITERATIONS = {1024: 10, 65536: 2}


def finishing_time(output: str) -> float:
    found = re.search(r"Maximum finishing time at host \d+: (\d+)", output)
    if not found:
        sys.exit(f"LogGOPSim did not finish:\n{output[-2000:]}")
    return int(found[1]) / 1e9


def print_row(ranks: int, simulator: str, cost: Cost, remark: str = "") -> None:
    figures = f"{cost.cpu_s:8.3f} s {cost.peak_bytes / 1e6:7.0f} MB, predicts {cost.predicted_s * 1e3:.3f} ms"
    print(f"{ranks:>6} ranks  {simulator:<10}{figures}{remark}", flush=True)


def measure(foresim: Path, ranks: int, runs: int, folder: Path) -> None:
    actions = workloads.actions_of("halo", ranks, ITERATIONS.get(ranks, 2))
    (folder / "halo.txt").write_text("".join(workloads.as_simgrid(*each) for each in enumerate(actions)))
    (folder / "logp.toml").write_text(PLATFORM)
    simulate = [str(foresim), "simulate", "--platform", "logp.toml", "--model", "latency"]
    run([str(foresim), "convert", "--from", "simgrid", "halo.txt", "halo.fsim"], folder)
    if not (shutil.which(PEER[0]) and shutil.which("txt2bin")):
        print_row(
            ranks, "latency", foresim_cost([*simulate, "halo.fsim"], folder, runs), "; no LogGOPSim found"
        )
        return
    with (folder / "halo.goal").open("w") as goal:
        goal.writelines(workloads.halo_as_goal(actions))
    run(["txt2bin", "-i", "halo.goal", "-o", "halo.bin"], folder)
    # In turn, so that both meet the same noise.
    pairs = [
        (cost_of(PEER, folder, finishing_time), foresim_cost([*simulate, "halo.fsim"], folder, 1))
        for _ in range(runs)
    ]
    theirs, ours = (median(list(costs)) for costs in zip(*pairs))
    print_row(ranks, "LogGOPSim", theirs)
    print_row(ranks, "latency", ours, f"; {theirs.cpu_s / ours.cpu_s:.1f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = [4**power for power in range(2, 10)]
    parser.add_argument("--ranks", nargs="+", type=int, choices=sizes, default=list(ITERATIONS))
    parser.add_argument("--runs", type=int, choices=range(1, 100), default=5, metavar="N")
    declare_foresim(parser)
    options = parser.parse_args()
    for ranks in options.ranks:
        with tempfile.TemporaryDirectory() as folder:
            measure(options.foresim, ranks, options.runs, Path(folder))


if __name__ == "__main__":
    main()
