#!/usr/bin/python3
"""Measures what recording costs, beside Debian's EZTrace (packages eztrace, lammps and lammps-examples).

Runs with and without each tracer take turns, and each figure is the median of its runs.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
MELT = "/usr/share/lammps/examples/melt/in.melt"
TRACERS = ["none", "Foresim", "EZTrace"]


@dataclass
class Run:
    output: str
    stored_bytes: int

    def number(self, pattern: str) -> float:
        found = re.search(pattern, self.output)
        if found is None:
            sys.exit(f"the job printed no result:\n{self.output}")
        return float(found[1])

    def call_nanoseconds(self) -> float:
        return self.number(r"result (\S+)")

    def added_nanoseconds(self) -> float:
        return self.number(r"result \S+ (\S+)")

    def peak_mebibytes(self) -> float:
        return self.number(r"result \S+ \S+ (\d+)") / 1024


@dataclass
class Bench:
    foresim: Path
    ping_pong: Path
    repeats: int

    def run(self, tracer: str, ranks: int, program: list[str]) -> Run:
        launcher = ["mpirun.openmpi", "-np", str(ranks)]
        command = {
            "none": [*launcher, *program],
            "Foresim": [str(self.foresim), "record", "--", *launcher, *program],
            "EZTrace": [*launcher, "eztrace", "-t", "openmpi", *program],
        }[tracer]
        with tempfile.TemporaryDirectory() as folder:
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            if done.returncode != 0:
                sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
            return Run(
                done.stdout, sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
            )

    def compare(self, ranks: int, program: list[str]) -> dict[str, list[Run]]:
        turns = [[self.run(tracer, ranks, program) for tracer in TRACERS] for _ in range(self.repeats)]
        return {tracer: [turn[place] for turn in turns] for place, tracer in enumerate(TRACERS)}


def medians(runs: dict[str, list[Run]], figure: Callable[[Run], float]) -> list[float]:
    return [statistics.median(map(figure, runs[tracer])) for tracer in TRACERS]


def print_row(label: str, cells: list[str]) -> None:
    print(f"{label:<44}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


def calls(bench: Bench) -> None:
    rounds = 400_000
    for ranks, name, unit in (2, "ping-pong", "one way"), (1, "send to self", "a call"):
        runs = bench.compare(ranks, [str(bench.ping_pong), str(rounds)])
        plain = medians(runs, Run.call_nanoseconds)[0]
        added = medians(runs, Run.added_nanoseconds)[1:]
        print_row(f"{name}: ns {unit}", [f"{plain:.0f}", *(f"{time:+.0f}" for time in added)])
        stored = medians(runs, lambda run: run.stored_bytes / (2 * rounds * ranks))
        print_row(f"{name}: bytes stored a call", ["", *(f"{size:.1f}" for size in stored[1:])])


def lammps(bench: Bench) -> None:
    runs = bench.compare(2, [shutil.which("lmp") or "lmp", "-in", MELT])
    plain, *traced = ([run.number(r"Loop time of (\S+)") for run in runs[tracer]] for tracer in TRACERS)
    # The machine drifts, so each run is held against the untraced one of its own turn.
    added = [statistics.median(time / base - 1 for time, base in zip(times, plain)) for times in traced]
    print_row(
        "LAMMPS melt, 2 ranks: loop time",
        [f"{statistics.median(plain):.3f} s", *(f"{share:+.1%}" for share in added)],
    )


def memory(bench: Bench) -> None:
    program = [str(bench.ping_pong), "25000000"]
    plain, traced = (bench.run(tracer, 1, program).peak_mebibytes() for tracer in TRACERS[:2])
    # EZTrace would write 2 GB.
    print_row("50 million calls: peak MiB of a rank", [f"{plain:.1f}", f"{traced - plain:+.1f}", "not run"])


def main() -> None:
    cases = {case.__name__: case for case in (calls, lammps, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=cases, help="one case instead of all")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--foresim", type=Path, default=HERE.parent.parent / "build" / "bin" / "foresim")
    arguments = parser.parse_args()
    if shutil.which("eztrace") is None:
        sys.exit("eztrace is missing: apt-get install eztrace")
    os.environ.update(OMP_NUM_THREADS="1", OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    with tempfile.TemporaryDirectory() as folder:
        ping_pong = Path(folder) / "ping_pong"
        subprocess.run(["mpicc.openmpi", "-O2", HERE / "ping_pong.c", "-o", ping_pong], check=True)
        bench = Bench(arguments.foresim.resolve(), ping_pong, arguments.repeats)
        print_row("", TRACERS)
        for name, case in cases.items():
            if arguments.only in (None, name):
                case(bench)


if __name__ == "__main__":
    main()
