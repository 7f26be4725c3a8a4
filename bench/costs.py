"""What a whole process costs, for the simulator's benchmarks."""

import argparse
import json
import os
import resource
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
TIME = ["/usr/bin/time", "-o", "usage.out", "-f", "%U,%S,%M"]


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    peak_bytes: int
    predicted_s: float


def built_program(path: str) -> Path:
    if not os.access(path, os.X_OK):
        raise argparse.ArgumentTypeError(f"there is no {path}; make it with ./run build")
    return Path(path).resolve()


def declare_foresim(parser: argparse.ArgumentParser) -> None:
    default = str(BENCH.parent / "build/bin/foresim")
    parser.add_argument("--foresim", type=built_program, default=default, metavar="PROGRAM")


def run(command: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed in {folder}:\n{done.stderr[-2000:]}")
    return done


def usage(folder: Path) -> tuple[float, int]:
    """The CPU seconds, in steps of 10 ms, and the peak bytes of the last command run under TIME."""
    user, system, kibibytes = (folder / "usage.out").read_text().split(",")
    return max(float(user) + float(system), 0.01), int(kibibytes) * 1024


def children_cpu_s() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def cost_of(command: list[str], folder: Path, prediction_in: Callable[[str], float]) -> Cost:
    before = children_cpu_s()
    output = run([*TIME, *command], folder).stdout
    return Cost(children_cpu_s() - before, usage(folder)[1], prediction_in(output))


def median(costs: list[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.cpu_s)[len(costs) // 2]


def foresim_cost(command: list[str], folder: Path, runs: int = 3) -> Cost:
    def runtime(output: str) -> float:
        return float(json.loads(output)["runtime_s"])

    return median([cost_of([*command, "--json"], folder, runtime) for _ in range(runs)])
