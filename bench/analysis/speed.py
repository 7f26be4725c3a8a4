#!/usr/bin/env python3
"""Times `foresim analyze --no-what-if` on simulated runs, and again on runs ten times as long."""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TIME = ["/usr/bin/time", "-o", "usage.out", "-f", "%U,%S,%M"]
RUNS = 3


@dataclass(frozen=True)
class Workload:
    pattern: str
    ranks: int
    iterations: int


# Each has about a million calls.
WORKLOADS = [
    Workload("halo2d", 64, 1600),
    Workload("halo2d", 4096, 25),
    Workload("pipeline", 64, 8000),
    Workload("farm", 256, 1000),
]


@dataclass(frozen=True)
class Cost:
    calls: int
    cpu_s: float
    peak_mb: float


def run(folder: str, *command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def measure(foresim: Path, workload: Workload, length: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        size = ["--ranks", workload.ranks, "--iterations", workload.iterations * length]
        run(folder, foresim, "generate", workload.pattern, *size, "--imbalance", 0.2, "-o", "plan.fsim")
        platform = ["--platform", "infiniband-hdr", "--model", "latency"]
        totals = run(folder, foresim, "simulate", "plan.fsim", *platform, "-o", "run.fsim", "--json")
        usages = []
        for _ in range(RUNS):
            run(folder, *TIME, foresim, "analyze", "run.fsim", "--no-what-if")
            user_s, system_s, peak_kib = map(float, Path(folder, "usage.out").read_text().split(","))
            usages.append((user_s + system_s, peak_kib * 1024 / 1e6))
        return Cost(json.loads(totals)["calls"], *min(usages))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--foresim", type=Path, default=ROOT / "build" / "bin" / "foresim")
    parser.add_argument("--pattern", choices=sorted({workload.pattern for workload in WORKLOADS}))
    arguments = parser.parse_args()
    print("| Workload | Ranks | Calls | CPU s | Million calls/s | Peak MB | Time ratio | Memory ratio |")
    print("|---|---|---|---|---|---|---|---|")
    for workload in WORKLOADS:
        if arguments.pattern not in (None, workload.pattern):
            continue
        short, long = (measure(arguments.foresim.resolve(), workload, length) for length in (1, 10))
        ratios = f"{long.cpu_s / short.cpu_s:.1f} | {long.peak_mb / short.peak_mb:.2f}"
        for cost, ending in (short, " | "), (long, ratios):
            print(
                f"| {workload.pattern} | {workload.ranks} | {cost.calls} | {cost.cpu_s:.2f} "
                f"| {cost.calls / cost.cpu_s / 1e6:.1f} | {cost.peak_mb:.0f} | {ending} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
