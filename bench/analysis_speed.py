#!/usr/bin/env python3
"""Times `foresim analyze --no-what-if` on simulated runs, and again on runs ten times as long."""

import argparse
import json
import tempfile
from pathlib import Path

from costs import Cost, declare_foresim, foresim_cost, run

# A pattern, its ranks, and the iterations that give it about a million calls.
WORKLOADS = [("halo2d", 64, 1600), ("halo2d", 4096, 25), ("pipeline", 64, 8000), ("farm", 256, 1000)]


def sizes_and_cost(foresim: str, pattern: str, ranks: int, iterations: int) -> tuple[int, int, Cost]:
    """The calls, and the events: each call's start and end, and each message's sending and arrival."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        size = ["--ranks", str(ranks), "--iterations", str(iterations)]
        run([foresim, "generate", pattern, *size, "--imbalance", "0.2", "-o", "plan.fsim"], folder)
        platform = ["--platform", "infiniband-hdr", "--model", "latency"]
        totals = run([foresim, "simulate", "plan.fsim", *platform, "-o", "run.fsim", "--json"], folder).stdout
        cost = foresim_cost([foresim, "analyze", "run.fsim", "--no-what-if"], folder)
        calls, messages = (json.loads(totals)[key] for key in ("calls", "messages"))
        return calls, 2 * (calls + messages), cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pattern", choices=sorted({pattern for pattern, _, _ in WORKLOADS}))
    declare_foresim(parser)
    options = parser.parse_args()
    print(
        "| Workload | Ranks | Million calls | CPU | Million calls/s | Million events/s | Peak memory |\n"
        + "|---" * 7
        + "|"
    )
    for pattern, ranks, iterations in WORKLOADS:
        if options.pattern not in (None, pattern):
            continue
        for length in (1, 10):
            calls, events, cost = sizes_and_cost(str(options.foresim), pattern, ranks, iterations * length)
            speed = f"{cost.cpu_s:.2f} s | {calls / cost.cpu_s / 1e6:.1f} | {events / cost.cpu_s / 1e6:.1f}"
            memory = f"{cost.peak_bytes / 1e6:.0f} MB"
            print(f"| `{pattern}` | {ranks:,} | {calls / 1e6:.1f} | {speed} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
