#!/usr/bin/env python3
"""Runs Foresim beside SimGrid, and prints CPU time, peak memory and predicted time for both."""

import argparse
import json
import re
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import workloads
from costs import BENCH, TIME, Cost, declare_foresim, foresim_cost, run, usage

ITERATIONS = {"halo": 10, "alltoall": 1, "farm": 100, "pairs": 100}
TOPOLOGIES: dict[str, list[str]] = {"star": [], "torus": [], "fat-tree": ["--set", "network.taper=2"]}
MODELS = {
    "flow": ["--model", "flow"],
    "exact": ["--model", "flow", "--exact"],
    "latency": ["--model", "latency"],
}
# These make SimGrid share links max-min, with none of its corrections for TCP.
SIMGRID_FLAGS = [
    "--cfg=smpi/allreduce:rdb",
    "--cfg=smpi/alltoall:pair",
    "--cfg=network/model:CM02",
    "--cfg=network/crosstraffic:0",
    "--cfg=network/TCP-gamma:0",
]
HEADINGS = "workload,topology,simulator,input,CPU s,faster,peak MB,predicted s,difference".split(",")


@dataclass(frozen=True)
class Row:
    workload: str
    topology: str
    simulator: str
    input: str
    cost: Cost
    simgrid: Cost

    def as_json(self) -> dict[str, object]:
        names = {key: getattr(self, key) for key in ("workload", "topology", "simulator", "input")}
        ratios = {"times_faster": self.times_faster(), "difference": self.difference()}
        return {**names, **asdict(self.cost), **ratios}

    def times_faster(self) -> float:
        return self.simgrid.cpu_s / self.cost.cpu_s

    def difference(self) -> float:
        return self.cost.predicted_s / self.simgrid.predicted_s - 1


def simgrid_cost(folder: Path, ranks: int, topology: str) -> Cost:
    kept = folder / f"simgrid-{topology}.json"
    if kept.exists():
        return Cost(**json.loads(kept.read_text()))
    # As a wrapper, TIME sees the simulator alone, and not the script that prepares its input.
    command = ["smpirun", "-no-privatize", "-np", str(ranks), "-wrapper", " ".join(TIME)]
    command += ["-platform", f"{topology}.xml", "-hostfile", "hosts.txt", "-replay", "list.txt"]
    log = run([*command, *SIMGRID_FLAGS], folder).stderr
    predicted = re.search(r"Simulation time ([0-9.]+)", log)
    if not predicted:
        sys.exit(f"SimGrid did not finish the replay in {folder}:\n{log[-2000:]}")
    cost = Cost(*usage(folder), float(predicted[1]))
    kept.write_text(json.dumps(asdict(cost)))
    return cost


def measure(options: argparse.Namespace, workload: str, root: Path) -> Iterator[Row]:
    iterations = options.iterations or ITERATIONS[workload]
    folder = root / f"{workload}-{options.ranks}-{iterations}-{options.latency:g}us"
    workloads.write(workload, options.ranks, iterations, options.latency, folder)
    simulate = [str(options.foresim), "simulate"]
    inputs = {"text": ["list.txt", "--from", "simgrid"], ".fsim": ["trace.fsim"]}
    run([str(options.foresim), "convert", *inputs["text"], "trace.fsim"], folder)
    for topology in options.topologies:
        simgrid = simgrid_cost(folder, options.ranks, topology)
        yield Row(workload, topology, "SimGrid", "text", simgrid, simgrid)
        platform = ["--platform", str(BENCH / "simgrid.toml"), "--set", f"network.topology={topology}"]
        platform += ["--set", f"network.latency={options.latency}us", *TOPOLOGIES[topology]]
        for model in options.models:
            for name, trace in inputs.items():
                command = [*simulate, *trace, *platform, *MODELS[model]]
                yield Row(workload, topology, model, name, foresim_cost(command, folder), simgrid)


def print_cells(*cells: str) -> None:
    print("{:<9} {:<9} {:<9} {:<6} {:>8} {:>7} {:>8} {:>12} {:>11}".format(*cells).rstrip(), flush=True)


def print_row(row: Row) -> None:
    ours = row.simulator != "SimGrid"
    print_cells(
        row.workload,
        row.topology,
        row.simulator,
        row.input,
        f"{row.cost.cpu_s:.3f}",
        f"{row.times_faster():.1f}x" if ours else "",
        f"{row.cost.peak_bytes / 1e6:.1f}",
        f"{row.cost.predicted_s:.6f}",
        f"{row.difference():+.2%}" if ours else "",
    )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=ITERATIONS, default=list(ITERATIONS))
    parser.add_argument("--topologies", nargs="+", choices=TOPOLOGIES, default=["star", "fat-tree"])
    parser.add_argument("--models", nargs="+", choices=MODELS, default=["flow", "exact"])
    parser.add_argument("--ranks", type=int, default=1024, help="a power of four, from 16 (1024)")
    parser.add_argument("--iterations", type=int, help=f"in place of {ITERATIONS}")
    parser.add_argument("--latency", type=float, default=1, metavar="MICROSECONDS", help="of a link (1)")
    declare_foresim(parser)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep files, and reuse SimGrid's runs")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    options = parser.parse_args()
    if options.ranks not in (4**power for power in range(2, 11)):
        parser.error("--ranks must be a power of four from 16, such as 256")
    if options.iterations is not None and options.iterations < 1:
        parser.error("--iterations must be 1 or more")
    if not shutil.which("smpirun") or not shutil.which(TIME[0]):
        parser.error("SimGrid or GNU time is missing; install them with ./run prepare test")
    return options


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as scratch:
        root = options.keep or Path(scratch)
        rows = (row for workload in options.workloads for row in measure(options, workload, root))
        if options.json:
            print(json.dumps({"ranks": options.ranks, "runs": [row.as_json() for row in rows]}, indent=2))
            return
        print_cells(*HEADINGS)
        ratios: dict[tuple[str, str], list[float]] = {}
        for row in rows:
            print_row(row)
            if row.simulator != "SimGrid":
                ratios.setdefault((row.simulator, row.input), []).append(row.times_faster())
        for (model, source), found in ratios.items():
            mean = statistics.geometric_mean(found)
            print(f"{model} from {source}: {mean:.0f}x as the geometric mean, and at least {min(found):.0f}x")


if __name__ == "__main__":
    main()
