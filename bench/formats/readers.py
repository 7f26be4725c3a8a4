#!/usr/bin/python3
"""How fast each reader is, and how its memory follows a trace ten times longer.

    cmake --build build --target foresim read_trace && bench/formats/readers.py [FORMAT...]

The trace is a halo exchange of 16 ranks. An event is one record of the file: a line, or an OTF2 record.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
FORMATS = {
    "otf2": "run.otf2",
    "paraver": "run.prv",
    "simgrid": "run.txt",
    "goal": "run.goal",
    "tracelib": "run.tracelib",
    "json": "run.jsonl",
    "json-short": "run.jsonl",
}
RANKS = 16
ITERATIONS = 1500
TARGET = 2e6  # events a second


def run(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True).stdout


def write_paraver(path: Path, iterations: int) -> None:
    """As Extrae records it: a state and two events for each call, and a record for each message."""
    period = 100000

    def call(task: int, start: int, state: int, value: int) -> str:
        who = f"{task}:1:{task}:1"
        lines = [f"1:{who}:{start}:{start + 900}:{state}", f"2:{who}:{start}:50000001:{value}"]
        return "\n".join([*lines, f"2:{who}:{start + 900}:50000001:0\n"])

    with path.open("w") as file:
        tasks = ",".join(["1:1"] * RANKS)
        file.write(
            f"#Paraver (01/01/2025 at 00:00):{iterations * period}_ns:1({RANKS}):1:{RANKS}({tasks}),0\n"
        )
        for now in range(0, iterations * period, period):
            for step in range(9):
                start = now + 1000 * step
                for task in range(1, RANKS + 1):
                    file.write(call(task, start, *((11, 4), (10, 3), (8, 6))[step // 4]))
                    if step // 4 == 1:
                        peer = (task - 1 + (1, -1, 4, -4)[step - 4]) % RANKS + 1
                        sent = f"{task}:1:{task}:1:{start}:{start + 900}"
                        file.write(f"3:{sent}:{peer}:1:{peer}:1:{start - 3100}:{now + 8900}:8192:{step}\n")


def write_short_json(path: Path, iterations: int) -> None:
    """In the form that people and scripts write, where a function's name stands for its operations."""
    calls = [
        f'"function":"MPI_{name}","peer":{{{side}}},"bytes":8192'
        for name in ("Irecv", "Isend")
        for side in range(4)
    ]
    calls += ['"function":"MPI_Waitall"', '"function":"MPI_Allreduce","bytes":8,"work_s":0.001']
    lines = [
        f'{{"rank":{rank},{call.format(*((rank + step) % RANKS for step in (1, -1, 4, -4)))}}}\n'
        for rank in range(RANKS)
        for call in calls
    ]
    path.write_text("".join(lines) * iterations)


def count_events(path: Path) -> int:
    if path.suffix == ".otf2":
        return sum(map(int, re.findall(r"# Events: (\d+)", run("otf2-print", "-G", path))))
    files = path.read_text().splitlines() if path.suffix == ".txt" else [str(path)]
    return sum(int(run("wc", "-l", file).split()[0]) for file in files)


def measure(name: str, source: Path, iterations: int) -> tuple[int, int, float, int]:
    """Events, calls, CPU seconds (the median of three) and peak memory in kB."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / FORMATS[name]
        if name == "paraver":
            write_paraver(path, iterations)
        elif name == "json-short":
            write_short_json(path, iterations)
        else:
            run(BUILD / "bin" / "foresim", "convert", source, path)
        runs = [run(BUILD / "bench" / "formats" / "read_trace", path).split() for _ in range(3)]
        calls, seconds, memory = sorted(runs, key=lambda words: float(words[1]))[1]
        return count_events(path), int(calls), float(seconds), int(memory)


def simulated_halo(folder: Path, iterations: int) -> Path:
    foresim, workload, path = BUILD / "bin" / "foresim", folder / "halo.fsim", folder / f"{iterations}.fsim"
    run(foresim, "generate", "halo2d", "--ranks", RANKS, "--iterations", iterations, "-o", workload)
    run(foresim, "simulate", workload, "--platform", "infiniband-hdr", "--model", "latency", "-o", path)
    return path


def main() -> None:
    names = sys.argv[1:] or list(FORMATS)
    if not set(names) <= FORMATS.keys():
        sys.exit(__doc__)
    print("format     M events  M events/s  of target  M calls/s  MB short  MB long  growth")
    with tempfile.TemporaryDirectory() as folder:
        lengths = [(simulated_halo(Path(folder), count), count) for count in (ITERATIONS, 10 * ITERATIONS)]
        for name in names:
            (*_, short), (events, calls, seconds, long) = (measure(name, *length) for length in lengths)
            rate = events / seconds
            print(
                f"{name:10} {events / 1e6:8.1f} {rate / 1e6:11.2f} {rate / TARGET:10.2f}"
                f" {calls / seconds / 1e6:10.2f} {short / 1e3:9.1f} {long / 1e3:8.1f} {long / short:7.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
