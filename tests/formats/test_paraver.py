"""A small Paraver trace with Extrae's numbers and no .pcf."""

import gzip

import pytest

TRACE = """#Paraver (01/02/2024 at 10:00):30000000_ns:1(2):1:2(1:1,1:1),1
c:1:1:2:1:2
1:1:1:1:1:0:30000000:1
1:2:1:2:1:0:30000000:1
2:2:1:2:1:1000000:50000001:4
2:2:1:2:1:1100000:50000001:0
2:1:1:1:1:2000000:50000001:1
3:1:1:1:1:2000000:2500000:2:1:2:1:1000000:9000000:1000000:7
2:1:1:1:1:3000000:50000001:0
2:2:1:2:1:4000000:50000001:5
2:2:1:2:1:9000000:50000001:0
2:1:1:1:1:20000000:50000002:7:50100001:64:50100002:0:50100004:1
2:2:1:2:1:20000000:50000002:7:50100001:64:50100003:1:50100004:1
2:1:1:1:1:21000000:50000002:0
2:2:1:2:1:21000000:50000002:0
"""


def test_a_message_goes_to_the_calls_that_hold_its_times(write, calls_of):
    calls = {call["function"]: call for call in calls_of(write("t.prv", TRACE))}
    (posted,), (completed,) = calls["MPI_Irecv"]["operations"], calls["MPI_Wait"]["operations"]
    assert (posted["peer"], posted["tag"], posted["bytes"]) == (0, 7, 1000000)
    assert (completed["request"], completed["sent_s"]) == (posted["request"], 0.002)
    assert [(o["peer"], o["bytes"]) for o in calls["MPI_Bcast"]["operations"]] == [(1, 64)]


def test_an_old_tracers_self_communicator_is_no_fault(write, calls_of):
    assert calls_of(write("old.prv", TRACE + "c:1:2:1:-1\n")) == calls_of(write("t.prv", TRACE))


def test_a_file_as_people_save_it(write, calls_of, as_people_save, tmp_path):
    (tmp_path / "saved.prv.gz").write_bytes(gzip.compress(as_people_save(TRACE).encode()))
    assert calls_of("saved.prv.gz") == calls_of(write("t.prv", TRACE))


@pytest.mark.parametrize("line", ["2:1:1:3:1:5:50000001:1", "2:1:1:1:1:x:50000001:1", "3:1:1:1", "hello"])
def test_a_malformed_line_is_refused_with_its_number(write, refusal, line):
    assert "t.prv:16: " in refusal(write("t.prv", TRACE + line))


def test_a_compressed_file_that_is_cut_short_is_refused(refusal, tmp_path):
    (tmp_path / "t.prv.gz").write_bytes(gzip.compress(TRACE.encode())[:-20])
    assert "unexpected end of file" in refusal("t.prv.gz")
