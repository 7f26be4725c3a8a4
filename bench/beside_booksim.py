#!/usr/bin/env python3
"""Runs Foresim's routers beside BookSim's, if `booksim` is on the PATH, and prints the speed of both."""

import argparse
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
WARM_UP = 2000
IDLE_LOAD = 0.005
IDLE_CYCLES = 18000
SATURATED_CYCLES = 3000
BUFFER_FLITS = 4
FORESIM_RUNS = 3
# The classic router of `foresim network`. With no thresholds, BookSim runs all its samples of 1000 cycles.
BOOKSIM_ROUTER = (
    "routing_function=dim_order use_noc_latency=0 router=iq num_vcs=2 wait_for_tail_credit=0 "
    "vc_allocator=islip sw_allocator=islip alloc_iters=1 routing_delay=1 vc_alloc_delay=1 sw_alloc_delay=1 "
    "st_final_delay=1 credit_delay=0 traffic=uniform packet_size=8 injection_rate_uses_flits=1 "
    "sim_type=throughput sample_period=1000 seed=1 latency_thres=-1.0 "
    "stopping_thres=0.0 acc_stopping_thres=0.0"
).split()


@dataclass(frozen=True)
class Network:
    dims: str
    booksim: str
    saturating_load: float


NETWORKS = {
    "mesh": Network("16x16", "topology=mesh k=16 n=2", 0.2),
    "torus": Network("16x16", "topology=torus k=16 n=2", 0.15),
    "hypercube": Network("8", "topology=mesh k=2 n=8", 0.7),
}


@dataclass(frozen=True)
class Run:
    cycles_per_cpu_s: float
    accepted: float
    latency_cycles: float


@dataclass(frozen=True)
class Row:
    topology: str
    load: float
    foresim: Run
    booksim: Run | None

    def times_faster(self) -> float | None:
        return self.foresim.cycles_per_cpu_s / self.booksim.cycles_per_cpu_s if self.booksim else None


def timed(command: list[str]) -> tuple[str, float]:
    """The output, and the CPU seconds of the whole process."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    # BookSim's exit status is 255 when all is well.
    if not done.stdout:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
    return done.stdout, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def run_foresim(program: Path, topology: str, load: float, cycles: int) -> Run:
    command = [str(program), "network", "--topology", topology, "--dims", NETWORKS[topology].dims, "--json"]
    command += f"--buffer-flits {BUFFER_FLITS} --loads {load} --no-search".split()
    command += f"--warm-up {WARM_UP} --cycles {cycles}".split()
    runs = sorted((timed(command) for _ in range(FORESIM_RUNS)), key=lambda run: run[1])
    output, cpu_s = runs[FORESIM_RUNS // 2]
    point = json.loads(output)["points"][0]
    return Run((WARM_UP + cycles) / cpu_s, point["accepted"], point["latency_cycles"])


def run_booksim(topology: str, load: float, cycles: int) -> Run:
    settings = [*BOOKSIM_ROUTER, *NETWORKS[topology].booksim.split(), f"vc_buf_size={BUFFER_FLITS}"]
    settings += [f"injection_rate={load}", f"warmup_periods={WARM_UP // 1000}"]
    settings += [f"max_samples={(WARM_UP + cycles) // 1000}"]
    with tempfile.NamedTemporaryFile("w") as file:
        file.write("".join(f"{setting};\n" for setting in settings))
        file.flush()
        output, cpu_s = timed(["booksim", file.name])

    def last(label: str) -> float:
        found = re.findall(label + r"\s*([0-9.e+-]+)", output)
        if not found:
            sys.exit(f"BookSim did not finish:\n{output[-2000:]}")
        return float(found[-1])

    speed = last("Time taken is") / cpu_s
    return Run(speed, last("Accepted flit rate average ="), last("Packet latency average ="))


def print_cells(*cells: str) -> None:
    print("{:<10} {:>6} {:<8} {:>14} {:>7} {:>9} {:>8}".format(*cells), flush=True)


def print_row(row: Row) -> None:
    ratio = row.times_faster()
    for name, run, faster in (("BookSim", row.booksim, None), ("Foresim", row.foresim, ratio)):
        if run:
            speeds = f"{run.cycles_per_cpu_s:.0f}", f"{faster:.0f}x" if faster else ""
            print_cells(
                row.topology, f"{row.load}", name, *speeds, f"{run.accepted:.4f}", f"{run.latency_cycles:.1f}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topologies", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument("--foresim", type=Path, default=BENCH.parent / "build/bin/foresim", metavar="PROGRAM")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    options = parser.parse_args()
    if not os.access(options.foresim, os.X_OK):
        parser.error(f"there is no {options.foresim}; make it with ./run build")
    has_booksim = shutil.which("booksim") is not None
    if not has_booksim:
        print("booksim is not on the PATH, so Foresim runs alone", file=sys.stderr)
    if not options.json:
        print_cells("topology", "load", "", "cycles/CPU s", "faster", "accepted", "latency")
    rows = []
    for topology in options.topologies:
        for load, cycles in (
            (IDLE_LOAD, IDLE_CYCLES),
            (NETWORKS[topology].saturating_load, SATURATED_CYCLES),
        ):
            ours = run_foresim(options.foresim.resolve(), topology, load, cycles)
            rows.append(
                Row(topology, load, ours, run_booksim(topology, load, cycles) if has_booksim else None)
            )
            if not options.json:
                print_row(rows[-1])
    if options.json:
        print(
            json.dumps(
                {"runs": [{**asdict(row), "times_faster": row.times_faster()} for row in rows]}, indent=2
            )
        )


if __name__ == "__main__":
    main()
