#!/usr/bin/env python3
"""Prints what each preset costs: a halo beside the bare network, and an all-to-all at two sizes."""

import argparse
import json
import tempfile
from pathlib import Path

from costs import Cost, declare_foresim, foresim_cost, run

BARE = 'network = { bandwidth = "1GB/s", latency = "1us" }\n'
FIFO = "ethernet-1g --set network.queues=fifo"


class Bench:
    def __init__(self, foresim: Path, folder: Path) -> None:
        self.foresim = str(foresim)
        self.folder = folder

    def presets(self) -> list[str]:
        listed = json.loads(run([self.foresim, "platforms", "--json"], self.folder).stdout)["platforms"]
        return [platform["name"] for platform in listed]

    def generate(self, workload: str) -> str:
        trace = workload.replace(" ", "") + ".fsim"
        run([self.foresim, "generate", *workload.split(), "-o", trace], self.folder)
        return trace

    def cost(self, trace: str, platform: str, runs: int) -> Cost:
        command = [self.foresim, "simulate", trace, "--platform", *platform.split()]
        return foresim_cost(command, self.folder, runs)


def print_halo(bench: Bench, platforms: list[str], ranks: int) -> None:
    trace = bench.generate(f"halo2d --ranks {ranks} --iterations 2 --imbalance 0.05")
    (bench.folder / "bare.toml").write_text(BARE)
    print("| Halo on | CPU | Times the bare network's |\n|---|---|---|")
    for platform in platforms:
        # In turn, so that both meet the same noise.
        pairs = [[bench.cost(trace, each, 1).cpu_s for each in (platform, "bare.toml")] for _ in range(2)]
        own, bare = (min(times) for times in zip(*pairs))
        print(f"| `{platform}` | {own:.2f} s | {own / bare:.1f} |", flush=True)


def print_alltoall(bench: Bench, platforms: list[str], ranks: int) -> None:
    few, many = ranks // 4, ranks
    traces = [bench.generate(f"alltoall --ranks {count}") for count in (few, many)]
    more_messages = many * (many - 1) / (few * (few - 1))
    print(f"| All-to-all on | {few:,} ranks | {many:,} ranks | Memory | A message's cost grows by |")
    print("|---" * 5 + "|")
    for platform in platforms:
        small, large = bench.cost(traces[0], platform, 3), bench.cost(traces[1], platform, 1)
        growth = large.cpu_s / small.cpu_s / more_messages
        figures = f"{small.cpu_s:.2f} s | {large.cpu_s:.2f} s | {large.peak_bytes / 1e6:.0f} MB"
        print(f"| `{platform}` | {figures} | {growth:.2f} |", flush=True)


def print_pairs(bench: Bench, ranks: int) -> None:
    cost = bench.cost(bench.generate(f"pairs --ranks {ranks}"), FIFO, 1)
    print(f"pairs of {ranks:,} ranks on {FIFO}: {cost.cpu_s:.1f} s, {cost.peak_bytes / 1e6:.0f} MB")


def main() -> None:
    parts = ["halo", "alltoall", "pairs"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--presets", nargs="+", metavar="NAME", help="all, and FIFO queues, unless given")
    parser.add_argument("--ranks", type=int, help="in place of 16384, 1000 and 10000 for the three parts")
    declare_foresim(parser)
    options = parser.parse_args()
    if options.ranks is not None and options.ranks < 8:
        parser.error("--ranks must be 8 or more")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.foresim, Path(scratch))
        platforms = options.presets or [*bench.presets(), FIFO]
        if "halo" in options.parts:
            print_halo(bench, platforms, options.ranks or 16384)
        if "alltoall" in options.parts:
            print_alltoall(bench, platforms, options.ranks or 1000)
        if "pairs" in options.parts:
            print_pairs(bench, options.ranks or 10000)


if __name__ == "__main__":
    main()
