"""Samples of the computing, and the paths of calls. The programs compute for given CPU times."""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

PROGRAMS = Path(__file__).parent / "programs"
MELT = Path("/usr/share/lammps/examples/melt/in.melt")
# FORESIM_TEST_PYTHONS="/a/python3.9 /b/python3.13" tries other interpreters too.
PYTHONS = [
    sys.executable,
    *sorted(map(str, Path.home().glob(".cache/foresim/mpi/*/bin/python3"))),
    *os.environ.get("FORESIM_TEST_PYTHONS", "").split(),
]

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="stacks are walked only on x86-64")


@pytest.fixture
def library():
    return "openmpi"


@pytest.fixture
def sample(record):
    return lambda scenario, ranks=1, **options: record(
        "sampled.c", scenario, ranks=ranks, flags=["-O2"], **options
    )


def analyze(trace, *options):
    return trace.foresim.json("analyze", trace.name, "--platform", "ideal", *options)


def shares(analysis, key="compute_s"):
    return {each["function"]: each[key] / analysis["compute_s"] for each in analysis["functions"]}


def runtime_with(analysis, kind):
    return next(each["runtime_s"] for each in analysis["what_if"]["changes"] if each["kind"] == kind)


def test_functions_have_their_shares_of_stretches_too_short_to_sample(sample):
    analysis = analyze(sample("steps"))
    assert [each["function"] for each in analysis["functions"][:2]] == ["heavy", "light"]
    assert shares(analysis)["heavy"] == approx(0.74, abs=0.13)
    assert shares(analysis, "with_callees_s")["solve"] == approx(1, abs=0.05)
    assert any(
        text.startswith("The largest share of the computing is in heavy (") for text in analysis["verdict"]
    )


def test_a_faster_function_saves_what_halving_its_work_does(sample, mpi_library):
    trace = sample("steps")
    predicted = runtime_with(analyze(trace, "--faster", "heavy"), "named")
    with_callees = analyze(trace, "--faster", "solve=4")
    assert runtime_with(with_callees, "named") == approx(with_callees["runtime_s"] / 4, rel=0.15)
    halved = sample("steps", env={**mpi_library("openmpi").environment, "HALVED": "1"})
    assert predicted == approx(halved.simulate()["runtime_s"], rel=0.1)


def test_a_call_keeps_its_whole_path_and_a_verdict_skips_the_wrapper(sample, line_of):
    trace = sample("steps")
    calls = trace.calls(0, "MPI_Allreduce")
    assert {call["site"]["line"] for call in calls} == {line_of("sampled.c", "the wrapper's line")}
    functions = [[place.split()[0] for place in call["stack"]] for call in calls]
    assert (
        functions
        == [["sum_up", caller, "steps", "run_scenario", "main"] for caller in ("solve", "report")] * 600
    )
    slow_reductions = ["--platform", "ethernet-1g", "--set", "network.latency=1ms"]
    sample("steps", ranks=2)
    diagnoses = trace.foresim.json("analyze", trace.name, *slow_reductions, "--no-what-if")["diagnoses"]
    text = next(each["text"] for each in diagnoses if each["fault"] == "collectives")
    named = re.search(r"MPI_Allreduce in (solve|report) \(sampled.c:(\d+)\)", text)
    assert named and int(named[2]) == line_of("sampled.c", f"in {named[1]} */") and "sum_up" not in text


def test_what_one_rank_has_more_of_is_named_and_is_not_spread_over_the_others(sample):
    analysis = analyze(sample("one_rank_has_more", ranks=2), "--faster", "inlined=1000")
    assert "Most of the extra time is in inlined, before MPI_Barrier" in analysis["verdict"][0]
    assert runtime_with(analysis, "named") == approx(0.34, rel=0.3)
    assert runtime_with(analysis, "named") >= 0.98 * analysis["by_rank"][0]["compute_s"]


def test_work_between_polls_is_sampled_and_polling_is_not(sample):
    assert shares(analyze(sample("between_polls")))["light"] > 0.75


def test_a_thread_that_the_rank_waits_for_is_sampled(sample):
    assert shares(analyze(sample("in_a_thread")), "with_callees_s")["work_in_thread"] > 0.95


@pytest.mark.parametrize("library", ["openmpi", "mpich"])
def test_a_program_notices_nothing_whatever_it_does_with_signals(sample):
    trace = sample("own_signals")
    assert trace.summary["complete"]
    found = shares(analyze(trace), "with_callees_s")
    assert found["heavy"] > 0.3 and found["call_the_kernel"] > 0.1


def test_wrong_unwind_tables_coroutines_and_deep_stacks_only_shorten_paths(sample):
    trace = sample("odd_stacks")
    assert {"misdescribed", "light", "heavy"} <= set(shares(analyze(trace)))
    _, in_coroutine, shallow, deep = trace.calls(0, "MPI_Barrier")
    assert "stack" not in in_coroutine
    assert [place.split()[0] for place in shallow["stack"]] == [
        *["recurse"] * 6,
        "odd_stacks",
        "run_scenario",
        "main",
    ]
    assert len(deep["stack"]) == 128


def test_a_stripped_binary_gives_its_name_and_the_offset_of_the_function(
    foresim, compiled, record_job, mpi_library
):
    program = compiled("sampled.c", "openmpi", "-O2")
    subprocess.run(["strip", "-o", foresim.folder / "bare", program], check=True)
    symbols = subprocess.run(["nm", program], capture_output=True, text=True, check=True).stdout
    names = {
        name.split(".")[0]: f"bare+{int(at, 16):#x}" for at, name in re.findall(r"(\w+) t (\S+)", symbols)
    }
    mpi = mpi_library("openmpi")
    trace = record_job(mpi.launcher, "-np", 1, "./bare", "steps", env=mpi.environment)
    analysis = analyze(trace, "--faster", names["heavy"])
    assert analysis["functions"][0]["function"] == names["heavy"]
    assert runtime_with(analysis, "named") < 0.75 * analysis["runtime_s"]
    assert trace.calls(0, "MPI_Allreduce")[0]["site"]["function"] == names["sum_up"]


@pytest.mark.parametrize("python", PYTHONS)
def test_a_script_gives_its_lines(record_job, mpi_library, line_of, python):
    mpi = mpi_library("openmpi")
    folder = subprocess.check_output(["pkg-config", "--variable=libdir", "ompi-c"], text=True).strip()
    command = [python, PROGRAMS / "sampled.py", f"{folder}/libmpi.so"]
    trace = record_job(mpi.launcher, "-np", 1, *command, env=mpi.environment)
    sites = [(call["site"]["function"], call["site"]["line"]) for call in trace.calls(0, "MPI_Barrier")]
    first, second, heavy = (line_of("sampled.py", text) for text in ("the first", "the second", "the heavy"))
    assert sites == [("größe", first), ("<module>", second)] * 50
    analysis = analyze(trace, "--faster", f"sampled.py:{heavy}")
    assert analysis["functions"][0]["function"] == f"größe (sampled.py:{heavy})"
    assert runtime_with(analysis, "named") == approx(0.63 * analysis["runtime_s"], rel=0.1)


def test_paths_and_profiles_come_back_from_json_lines(foresim, sample, read_trace):
    original = sample("one_rank_has_more", ranks=2)
    foresim.run("convert", "run.fsim", "run.jsonl")
    back = read_trace(name="run.jsonl")
    assert [call.get("stack") for call in back.all_calls] == [
        call.get("stack") for call in original.all_calls
    ]
    assert shares(analyze(back)) == approx(shares(analyze(original)))


@pytest.mark.skipif(not (shutil.which("lmp") and MELT.exists()), reason="needs lammps and lammps-examples")
def test_lammps_computes_in_its_force_kernel(record_job, mpi_library):
    mpi = mpi_library("openmpi")
    trace = record_job(mpi.launcher, "-np", 1, "lmp", "-in", MELT, "-log", "none", env=mpi.environment)
    analysis = analyze(trace, "--faster", "PairLJCut::compute")
    assert analysis["functions"][0]["function"] == "LAMMPS_NS::PairLJCut::compute"
    assert runtime_with(analysis, "named") == approx(0.6 * analysis["runtime_s"], rel=0.15)
