#!/usr/bin/env python3
"""Predicts 64 ranks from recordings at 2 to 16, and holds that against simulating real 64-rank recordings."""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import programs

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
CRACK = Path("/usr/share/lammps/examples/crack/in.crack")
LAMMPS = ["lmp", "-screen", "none", "-log", "none", "-in"]
JOBS = {
    "laplace-128": ["./laplace", "128", "1000"],
    "laplace-512": ["./laplace", "512", "500"],
    "laplace-2048": ["./laplace", "2048", "100"],
    "lammps-4000": [*LAMMPS, str(MELT)],
    "lammps-32000": [*LAMMPS, "larger.melt"],
    "lammps-crack": [*LAMMPS, "shorter.crack"],
}
KERNELS = ["gradient", "sort", "bodies", "panels", "wavefront", "scatter", "multigrid", "centres"]
RECORDED = (2, 4, 8, 16)
PREDICTED = 64
TOLERANCE = 0.15


def prepare(folder: Path) -> None:
    for program in ("laplace", "kernels"):
        programs.run(folder, "mpicc.openmpi", "-O2", "-g", "-o", program, *programs.SOURCES[program], "-lm")
    (folder / "shorter.crack").write_text(CRACK.read_text().replace("run\t\t5000", "run 500"))
    larger = MELT.read_text().replace("0 10 0 10 0 10", "0 20 0 20 0 20").replace("run\t\t250", "run 60")
    (folder / "larger.melt").write_text(larger)


def command_of(name: str, ranks: int) -> list[str]:
    """A kernel's ranks share out its bytes and its work."""
    return JOBS.get(name) or ["./kernels", name, str(256 * 1024 // ranks), "30", str(8000 // ranks)]


def record(foresim: Path, folder: Path, name: str, ranks: int, repeats: int) -> list[Path]:
    traces = [folder / f"{name}-p{ranks}-run{repeat + 1}.fsim" for repeat in range(repeats)]
    for trace in traces:
        if not trace.exists():
            launcher = programs.on_shared_memory(ranks)
            programs.run(folder, foresim, "record", "-o", trace, "--", *launcher, *command_of(name, ranks))
    return traces


def check(foresim: Path, folder: Path, name: str, platform: str, repeats: int) -> bool:
    def result_of(*arguments: str | Path) -> Any:
        return json.loads(programs.run(folder, foresim, *arguments, "--platform", platform, "--json").stdout)

    small = [trace for ranks in RECORDED for trace in record(foresim, folder, name, ranks, repeats)]
    predicted = result_of("scale", *small, "--predict-ranks", str(PREDICTED))["curves"][0]["predictions"][0]
    large = record(foresim, folder, name, PREDICTED, repeats)
    truth: float = statistics.median(result_of("simulate", trace)["runtime_s"] for trace in large)
    error: float = predicted["runtime_s"] / truth - 1
    middle, low, high = (1000 * predicted[key] for key in ("runtime_s", "low_s", "high_s"))
    row = f"{middle:.0f} ms | {low:.0f} to {high:.0f} ms | {1000 * truth:.0f} ms | {error:+.1%}"
    print(f"| {name} | {row} |", flush=True)
    return abs(error) <= TOLERANCE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "jobs", nargs="*", metavar="JOB", help=f"{', '.join(JOBS)} by default; or {', '.join(KERNELS)}"
    )
    parser.add_argument("--foresim", type=Path, default=programs.HERE.parent / "build" / "bin" / "foresim")
    parser.add_argument("--platform", default="ethernet-1g")
    parser.add_argument("--repeat", type=int, default=3, help="recordings at each count; the median counts")
    parser.add_argument("--keep", type=Path, help="a folder for the recordings, which a later run uses again")
    options = parser.parse_args()
    if unknown := set(options.jobs) - {*JOBS, *KERNELS}:
        parser.error(f"unknown job {unknown.pop()}")
    if options.repeat < 1:
        parser.error("--repeat takes a number from 1 up")
    platform = str(Path(options.platform).resolve()) if Path(options.platform).is_file() else options.platform

    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        prepare(folder)
        print("| Job | Predicted | Interval | Simulated | Error |\n|---|---|---|---|---|")
        names = options.jobs or JOBS
        within = [check(options.foresim.resolve(), folder, name, platform, options.repeat) for name in names]
    print(f"\n{sum(within)} of {len(within)} are within {TOLERANCE:.0%}.")
    return 0 if all(within) else 1


if __name__ == "__main__":
    sys.exit(main())
