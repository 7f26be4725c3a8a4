#!/usr/bin/env python3
"""Holds the sampled functions against LAMMPS's own timers, OpenFOAM's solvers and a function whose work is
really halved, and measures what sampling costs. It needs lammps, openfoam and their examples."""

import argparse
import json
import re
import shutil
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import programs

MELT = ["lmp", "-log", "none", "-in", "/usr/share/lammps/examples/melt/in.melt"]
CAVITY = Path("/usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity")
DECOMPOSITION = """\
FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
numberOfSubdomains 2; method simple; simpleCoeffs { n (2 1 1); delta 0.001; }
"""
TWO_RANKS = programs.on_shared_memory(2)


@dataclass
class Bench:
    foresim: Path
    unsampled: Path | None
    folder: Path
    repeats: int

    def run(self, *command: str | Path) -> str:
        done = programs.run(self.folder, *command)
        return done.stdout + done.stderr

    def record(self, *program: str, foresim: Path | None = None) -> str:
        return self.run(foresim or self.foresim, "record", "-o", "run.fsim", "--", *TWO_RANKS, *program)

    def analyze(self, *options: str) -> Any:
        return json.loads(
            programs.run(self.folder, self.foresim, "analyze", "run.fsim", "--json", *options).stdout
        )


def loop_time(output: str) -> float:
    return programs.number_after("Loop time of", output)


def lammps(bench: Bench) -> bool:
    differences = []
    for _ in range(bench.repeats):
        output = bench.record(*MELT)
        analysis = bench.analyze("--no-what-if")
        pair = float(re.findall(r"^Pair *\|[^|]*\| *(\S+)", output, re.MULTILINE)[0])
        first = analysis["functions"][0]
        loop = loop_time(output)
        share, timed = first["compute_s"] / loop, pair / loop
        print(f"LAMMPS: {first['function']} has {share:.1%} of the loop's time, and its timer {timed:.1%}")
        differences.append(abs(share - timed) if "PairLJCut::compute" in first["function"] else 1)
    typical: float = statistics.median(differences)
    print(f"They are {100 * typical:.1f} points apart, and at most {100 * max(differences):.1f}")
    return typical <= 0.05


def openfoam(bench: Bench) -> bool:
    programs.ENVIRONMENT.setdefault("WM_PROJECT_DIR", "/usr/share/openfoam")
    shutil.copytree(CAVITY, bench.folder, dirs_exist_ok=True)
    for name, edits in {
        "blockMeshDict": {"(20 20 1)": "(100 100 1)"},
        "controlDict": {"0.005;": "0.001;", "0.5;": "0.03;"},
    }.items():
        path = bench.folder / "system" / name
        for old, new in edits.items():
            path.write_text(path.read_text().replace(old, new))
    (bench.folder / "system/decomposeParDict").write_text(DECOMPOSITION)
    bench.run("blockMesh")
    bench.run("decomposePar", "-force")
    bench.record("icoFoam", "-parallel")
    held = True
    choices: list[list[str]] = [[], ["--platform", "ethernet-1g"]]
    for options in choices:
        verdict = " ".join(bench.analyze("--no-what-if", *options)["verdict"])
        print(f"OpenFOAM{' on ' + options[1] if options else ''}: {verdict}")
        held &= "Foam::PCG::" in verdict
    return held


def planted(bench: Bench) -> bool:
    compiler = ["mpicc.openmpi", "-O2", "-g"]
    bench.run(*compiler, "-o", "two_functions", programs.HERE / "two_functions.c")
    bench.run(*compiler, "-shared", "-fPIC", "-o", "stopwatch.so", programs.HERE / "stopwatch.c")
    errors: list[float] = []
    for _ in range(bench.repeats):
        bench.record("./two_functions")
        changes = bench.analyze("--faster", "planted")["what_if"]["changes"]
        predicted = next(each["runtime_s"] for each in changes if each["kind"] == "named")
        output = bench.run(
            *TWO_RANKS, "-x", f"LD_PRELOAD={bench.folder}/stopwatch.so", "./two_functions", "0.5"
        )
        errors.append(predicted / programs.number_after("stopwatch", output) - 1)
    print(f"--faster against really halving the work: {', '.join(f'{error:+.1%}' for error in errors)}")
    return abs(statistics.median(errors)) <= 0.05


def cost(bench: Bench) -> bool:
    if bench.unsampled is None:
        print("The cost of sampling needs --unsampled")
        return True
    times, sizes = [], []
    for turn in range(8 * bench.repeats):
        found = {}
        for foresim in (bench.foresim, bench.unsampled)[:: 1 if turn % 2 else -1]:
            found[foresim] = (
                loop_time(bench.record(*MELT, foresim=foresim)),
                (bench.folder / "run.fsim").stat().st_size,
            )
        times.append(found[bench.foresim][0] / found[bench.unsampled][0] - 1)
        sizes.append(found[bench.foresim][1] / found[bench.unsampled][1] - 1)
    low, time, high = statistics.quantiles(times)
    size = statistics.median(sizes)
    print(f"Sampling adds {time:+.1%} to LAMMPS's loop (quartiles {low:+.1%} and {high:+.1%})")
    print(f"It adds {size:+.1%} to the trace")
    return time <= 0.02 and size <= 0.2


def main() -> int:
    checks = {check.__name__: check for check in (lammps, openfoam, planted, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(checks))
    parser.add_argument("--foresim", type=Path, default=programs.HERE.parent / "build/bin/foresim")
    parser.add_argument("--unsampled", type=Path, help="a foresim from before there were samples")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.names) - set(checks):
        parser.error(f"no check is named {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder:
        unsampled = options.unsampled and options.unsampled.resolve()
        bench = Bench(options.foresim.resolve(), unsampled, Path(folder), options.repeats)
        held = [checks[name](bench) for name in options.names or checks]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
