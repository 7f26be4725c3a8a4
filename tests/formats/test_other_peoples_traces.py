"""OTF2 and Paraver traces that other people made, against otf2-print and against the files themselves."""

import gzip
import json
import re
import shutil
import subprocess

import pytest

ARCHIVES = [
    "motiv-custom-comm",
    "motiv-mpi-ssend-irecv",
    "motiv-partdiff-run3",
    "pipit-pingpong",
    "tracer-stencil4d-32",
]


def totals(result):
    return result["messages"], result["message_bytes"], result["unmatched_messages"]


def assert_opens_and_replays(foresim, trace, sizes):
    assert totals(foresim.json("info", trace)) == (len(sizes), sum(sizes), 0)
    replayed = foresim.json("simulate", trace, "--platform", "ethernet-1g")
    assert totals(replayed) == (len(sizes), sum(sizes), 0) and replayed["runtime_s"] > 0


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_has_otf2_prints_messages(foresim, shared_data, name):
    anchor = shared_data / name / "traces.otf2"
    listing = subprocess.run(["otf2-print", anchor], capture_output=True, text=True, check=True).stdout
    sizes = [int(size) for size in re.findall(r"^MPI_I?SEND .*Length: (\d+)", listing, re.MULTILINE)]
    assert_opens_and_replays(foresim, anchor, sizes)


def test_an_archives_regions_are_its_functions_and_its_call_paths(foresim, shared_data):
    anchor = shared_data / "motiv-partdiff-run3" / "traces.otf2"
    analysis = foresim.json("analyze", anchor, "--no-what-if")
    regions = {region["name"]: region["compute_s"] for region in analysis["regions"]}
    functions = {each["function"]: each["with_callees_s"] for each in analysis["functions"]}
    assert functions == pytest.approx({name: time for name, time in regions.items() if time > 0}, abs=1e-9)
    assert sum(each["compute_s"] for each in analysis["functions"]) == pytest.approx(max(regions.values()))
    assert all(cause["waiting_in"]["function"] in regions for cause in analysis["waits"]["causes"][:3])


def test_paravers_callers_are_a_calls_path(foresim, shared_data):
    listing = foresim.run("info", "--calls", "--json", shared_data / "pypop-epoch-prv" / "epoch_2proc.prv.gz")
    calls = [call for call in map(json.loads, listing.stdout.splitlines()) if "site" in call]
    assert all(call["stack"][0].startswith(call["site"]["function"]) for call in calls)
    assert max(len(call["stack"]) for call in calls) == 3


@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_a_paraver_trace_has_its_own_messages(foresim, shared_data, ranks):
    trace = shared_data / "pypop-epoch-prv" / f"epoch_{ranks}proc.prv.gz"
    with gzip.open(trace, "rt") as lines:
        sizes = [int(line.split(":")[13]) for line in lines if line.startswith("3:")]
    assert_opens_and_replays(foresim, trace, sizes)


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archives_times_count_from_the_end_of_init(calls_of, shared_data, name):
    calls = calls_of(shared_data / name / "traces.otf2")
    inits = [call["start_s"] + call["duration_s"] for call in calls if call["kind"] == "init"]
    assert min(inits) == pytest.approx(0, abs=1e-11)


def test_an_archive_that_lacks_a_ranks_file_is_refused(foresim, shared_data, tmp_path):
    shutil.copytree(shared_data / "pipit-pingpong", tmp_path / "copy")
    (tmp_path / "copy" / "traces" / "1.evt").unlink()
    assert "location 1" in foresim.run("info", "copy/traces.otf2", status=2).stderr
