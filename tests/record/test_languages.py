"""Fortran's bindings, the installed headers, and where in the program a call was made."""

import subprocess

import pytest


@pytest.fixture
def library(library_of_each_abi):
    return library_of_each_abi


@pytest.mark.parametrize("binding", ["HEADER", "MODULE", "F08"])
def test_fortran(record, binding, line_of):
    trace = record("bindings.F90", flags=(f"-D{binding}", "-fallow-argument-mismatch"))
    assert trace.sent(0) == [(1, 40)] * 3
    assert (trace.summary["io_read_bytes"], trace.summary["io_write_bytes"]) == (40, 40)
    # The binding's own frames are stepped over, the first time and from memory afterwards.
    barriers = [line_of("bindings.F90", f"{which} barrier") for which in ("first", "second")]
    assert [call["site"]["line"] for call in trace.calls(0, "MPI_Barrier")] == barriers * 3
    assert {call["site"]["function"] for call in trace.calls(0)} == {"bindings"}
    trace.check_replays()


def test_a_course_program_records_unchanged(record, line_of):
    trace = record("course.c", flags=("-Wall", "-Werror"))
    summary = trace.summary
    assert (summary["message_bytes"], summary["io_read_bytes"], summary["io_write_bytes"]) == (7, 51, 70)
    assert trace.calls(0, "MPI_Send")[0]["site"]["line"] == line_of("course.c", "MPI_Send_trace")
    trace.check_replays()


@pytest.mark.parametrize("library", ["mpich"])
def test_regions_nest_and_cost_nothing_unrecorded(record, compiled, line_of):
    trace = record("time.c", "regions", ranks=1)
    marks = [(call["function"], call["operations"][0]["action"]) for call in trace.calls(0)[1:-1]]
    assert marks == [
        ("solve", "enter"),
        ("halo", "enter"),
        ("MPI_Barrier", "collective"),
        ("halo", "leave"),
        ("solve", "leave"),
    ]
    assert trace.summary["calls"] == 3
    site = trace.calls(0, "MPI_Barrier")[0]["site"]
    assert (site["function"], site["line"]) == ("regions", line_of("time.c", "in the halo"))
    assert site["file"].endswith("programs/time.c")
    trace.check_replays()
    subprocess.run([compiled("time.c", "mpich"), "regions"], check=True)


@pytest.mark.parametrize("library", ["mpich"])
def test_a_stripped_program_has_offsets_for_sites(record):
    sites = [call["site"] for call in record("faults.c", "healthy", flags=("-s",)).all_calls]
    assert sites and all(
        "+0x" in site["function"] and (site["file"], site["line"]) == ("", 0) for site in sites
    )


@pytest.mark.parametrize("library", ["mpich"])
def test_a_plugin_does_not_inherit_the_lines_of_one_that_was_unloaded(record, compiled):
    plugins = [compiled("plugins.c", "mpich", "-shared", "-fPIC", f"-DLINE={line}") for line in (100, 200)]
    trace = record("plugins.c", *plugins, plugins[0], ranks=1)
    assert len(set(trace.job.stdout.split())) == 1, "they were meant to be loaded at the same address"
    assert [call["site"]["line"] for call in trace.calls(0, "MPI_Barrier")] == [100, 200, 100]
