"""Real programs' traces, written in other tools' formats and read back; and one under EZTrace."""

import shutil
import subprocess

import pytest

SCENARIOS = [
    *(
        ("collectives.c", name, 3)
        for name in ("every_kind", "neighbours", "communicators", "intercommunicator")
    ),
    *(("messages.c", name, 2) for name in ("completions", "probes", "cancels", "persistent")),
    ("one_sided.c", "every_epoch", 2),
    ("files.c", "mpi_io", 2),
    ("time.c", "overlap", 2),
]
CLUSTER = """<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
<cluster id="c" prefix="n" suffix="" radical="0-2" speed="1Gf" bw="1GBps" lat="1us"/>
</platform>
"""


@pytest.fixture
def library():
    return "openmpi"


def timeline(trace):
    calls = [call for call in trace.all_calls if call["count"] > 0]
    return [(call["rank"], call["function"], call["start_s"], call["duration_s"]) for call in calls]


def transfers(trace):
    kept = [o for call in trace.all_calls for o in call["operations"] if "cancelled" not in o["flags"]]
    return sorted(
        (o["action"], o.get("peer", -2), o.get("tag", 0), o["bytes"], o.get("file"), o.get("offset"))
        for o in kept
        if o["action"] in ("send", "receive", "put", "get", "fetch", "read", "write")
    )


def check_otf2(foresim, original, read_trace):
    foresim.run("convert", "run.fsim", "run.otf2")
    printed = subprocess.run(
        ["otf2-print", "-A", "-Werror", "run.otf2"], cwd=foresim.folder, capture_output=True
    )
    assert (printed.returncode, printed.stderr) == (0, b"") and b"INVALID" not in printed.stdout
    back = read_trace(name="run.otf2")
    assert transfers(back) == transfers(original)
    is_poll = ("MPI_Test", "MPI_Iprobe", "MPI_Improbe", "MPI_Win_test", "MPI_Request_get_status")
    assert {call for call in timeline(original) if not call[1].startswith(is_poll)} <= set(timeline(back))
    assert back.summary["runtime_s"] == original.summary["runtime_s"]
    assert back.simulate()["unmatched_messages"] == 0


@pytest.mark.parametrize("source, scenario, ranks", SCENARIOS)
def test_a_recording_comes_back_from_each_format(foresim, record, read_trace, source, scenario, ranks):
    original = record(source, scenario, ranks=ranks)
    check_otf2(foresim, original, read_trace)
    foresim.run("convert", "run.fsim", "run.jsonl")
    back = read_trace(name="run.jsonl")
    assert (timeline(back), transfers(back)) == (timeline(original), transfers(original))
    assert back.simulate() == original.simulate()
    for name in "run.txt", "run.goal":
        foresim.run("convert", "run.fsim", name)
        replay = read_trace(name=name).simulate()
        assert replay["unmatched_messages"] == 0 and replay["messages"] >= original.summary["messages"]
    if shutil.which("smpirun"):
        command = ["smpirun", "-np", str(ranks), "-platform", "cluster.xml", "-replay", "run.txt"]
        (foresim.folder / "cluster.xml").write_text(CLUSTER)
        log = subprocess.run(command, cwd=foresim.folder, capture_output=True, text=True).stderr
        assert "Simulation time" in log, log


def test_collectives_keep_their_sizes_through_otf2(foresim, record, read_trace):
    def sizes(trace):
        return [
            [(o["action"], o.get("collective"), o.get("peer"), o["bytes"]) for o in call["operations"]]
            for call in trace.all_calls
            if call["kind"] == "collective" and call["operations"][0]["collective"] != "alltoallv"
        ]

    original = record("collectives.c", "every_kind", ranks=3)
    foresim.run("convert", "run.fsim", "run.otf2")
    assert sizes(read_trace(name="run.otf2")) == sizes(original) != []


def test_a_collectives_messages_have_one_size_at_both_ends(foresim, record, read_trace):
    record("collectives.c", "every_kind", ranks=3)
    foresim.run("convert", "run.fsim", "run.goal")
    schedule = read_trace(name="run.goal")
    sent = [(rank, o["peer"], o["bytes"]) for rank in range(3) for o in schedule.operations(rank, "send")]
    received = [
        (o["peer"], rank, o["bytes"]) for rank in range(3) for o in schedule.operations(rank, "receive")
    ]
    assert sorted(sent) == sorted(received) != []


def test_eztraces_trace_opens_and_says_what_a_replay_lacks(foresim, compiled):
    program = compiled("messages.c", "openmpi")
    command = ["mpirun.openmpi", "-np", "2", "eztrace", "-t", "openmpi", program, "distant_wait"]
    subprocess.run(command, cwd=foresim.folder, capture_output=True, check=True, timeout=120)
    (anchor,) = foresim.folder.glob("*/*.otf2")
    foresim.run("report", anchor, "-o", "report.html")
    assert "no record of their completion" in foresim.run("simulate", anchor, "-p", "ideal", status=2).stderr
