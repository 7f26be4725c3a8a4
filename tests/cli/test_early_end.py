"""Every command says first that a run ended early, and where each rank was."""

import json
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

STUCK = Path(__file__).parents[1] / "server" / "programs" / "stuck.c"


def record_stuck(foresim, how):
    subprocess.run(["mpicc.openmpi", "-g", STUCK, "-o", "stuck"], cwd=foresim.folder, check=True)
    job = ["mpirun.openmpi", "--oversubscribe", "-np", "4", "./stuck", how]
    with subprocess.Popen(
        [foresim.program, "record", "-o", "stuck.fsim", "--", *job],
        cwd=foresim.folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as recording:
        for _ in range(4):
            assert "is there" in recording.stdout.readline()
        time.sleep(1)
        recording.send_signal(signal.SIGINT)
        said = recording.communicate()[1]
    return said[said.index("foresim: ") :]


def write_trace(foresim, name, ranks, *calls, complete=False):
    lines = [{"trace": {"ranks": ranks, "complete": complete}}, *calls]
    (foresim.folder / name).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return name


def test_a_deadlock_is_the_whole_verdict(foresim):
    assert record_stuck(foresim, "ring").startswith("foresim: error: the run ended early, in a deadlock")
    info = foresim.json("info", "stuck.fsim")
    assert info["deadlock"] and [call["waiting_for"] for call in info["last_calls"]] == [[3], [0], [1], [2]]

    refused = foresim.run("simulate", "stuck.fsim", "-p", "ideal", status=1).stderr
    assert refused.startswith("foresim: the run ended early")

    found = foresim.json("analyze", "stuck.fsim")
    assert [diagnosis["fault"] for diagnosis in found["diagnoses"]] == ["ended_early"]
    assert found["verdict"][0] == "The run ended early, in a deadlock." and found["what_if"] is None
    line = STUCK.read_text().split("// ring")[0].count("\n") + 1
    for rank, text in enumerate(found["verdict"][1:5]):
        assert re.fullmatch(
            rf"Rank {rank}: in MPI_Recv .*:{line}\), waiting for rank {(rank + 3) % 4} to send.", text
        )


def test_only_those_who_never_came_are_awaited(foresim):
    record_stuck(foresim, "straggler")
    assert "Waiting caused" not in foresim.run("analyze", "stuck.fsim").stdout
    foresim.run("simulate", "stuck.fsim", "-p", "ethernet-1g", "-o", "simulated.fsim")
    foresim.run("convert", "stuck.fsim", "stuck.jsonl")
    for trace in ["stuck.fsim", "simulated.fsim", "stuck.jsonl"]:
        info = foresim.json("info", trace)
        assert [(call["function"], call["waiting_for"]) for call in info["last_calls"]] == [
            ("MPI_Waitall", [3]),
            ("MPI_Barrier", [0, 3]),
            ("MPI_Barrier", [0, 3]),
            ("MPI_Barrier", []),
        ]
        assert not info["deadlock"] and info["diagnostics"][0]["name"] == "incomplete"
        assert [line.split(" at ")[0] for line in info["warnings"][0].split("\n  ")[1:]] == [
            "rank 3: outside MPI, after MPI_Barrier",
            "rank 0: in MPI_Waitall",
            "ranks 1-2: in MPI_Barrier",
        ]


def test_a_simulation_names_the_call_that_blocks_and_not_those_after_it(foresim):
    trace = write_trace(
        foresim,
        "cut.jsonl",
        2,
        {"rank": 0, "function": "MPI_Recv", "peer": 1, "bytes": 8},
        {"rank": 0, "function": "MPI_Barrier"},
        {"rank": 1, "function": "MPI_Abort", "operations": []},
    )
    foresim.run("simulate", trace, "-p", "ideal", "-o", "cut.fsim")
    first = foresim.json("info", "cut.fsim")["last_calls"][0]
    assert (first["function"], first["waiting_for"]) == ("MPI_Recv", [1])


def test_many_ranks_take_few_lines(foresim):
    calls = [
        {"rank": rank, "function": "MPI_Recv", "peer": (rank + 1) % 100, "unfinished": True}
        for rank in range(100)
    ]
    assert foresim.json("info", write_trace(foresim, "ring.jsonl", 100, *calls))["warnings"][0].split("\n  ")[
        1:
    ] == ["ranks 0-99: in MPI_Recv, each waiting for others, as rank 0 is for rank 1 to send"]


def test_a_run_that_is_killed_at_work_is_still_explained(foresim):
    calls = [{"rank": rank, "work": f"{1 + 2 * rank}s", "function": "MPI_Barrier"} for rank in [0, 1] * 3]
    found = foresim.json("analyze", write_trace(foresim, "killed.jsonl", 2, *calls))
    assert [diagnosis["fault"] for diagnosis in found["diagnoses"]][:2] == ["ended_early", "slow_rank"]


@pytest.mark.parametrize("with_whole", [True, False])
def test_a_sweep_does_not_rank_it(foresim, with_whole):
    send = {"rank": 0, "function": "MPI_Send", "peer": 1, "bytes": "1MB"}
    receive = {"rank": 1, "function": "MPI_Recv", "peer": 0, "bytes": "1MB"}
    traces = [write_trace(foresim, "cut.jsonl", 2, send, receive)]
    if with_whole:
        traces.append(write_trace(foresim, "whole.jsonl", 2, *[send, receive] * 9, complete=True))
    sweep = ["sweep", *traces, "-p", "ethernet-1g", "--vary", "network.bandwidth=1Gbit/s,2Gbit/s"]
    printed = foresim.run(*sweep).stdout
    assert printed.startswith("cut ended early")
    assert re.findall(r"(?:Fastest|Slowest): .*with (\w+)", printed) == ["whole"] * 2 * with_whole
    assert [point["complete"] for point in foresim.json(*sweep)["points"]] == [False] * 2 + [
        True
    ] * 2 * with_whole


def test_a_wait_that_might_still_return_is_no_deadlock(foresim):
    def ending(*sends_of_rank_1):
        calls = [{"rank": 0, "function": "MPI_Irecv", "peer": 1, "tag": tag} for tag in [1, 2]]
        calls.append({"rank": 0, "function": "MPI_Waitany", "operations": [], "unfinished": True})
        calls += [{"rank": 1, "function": "MPI_Send", "peer": 0, "tag": tag} for tag in sends_of_rank_1]
        calls.append({"rank": 1, "function": "MPI_Recv", "peer": 0, "unfinished": True})
        return foresim.json("info", write_trace(foresim, "any.jsonl", 2, *calls))["deadlock"]

    assert ending() and ending(3) and not ending(1)
