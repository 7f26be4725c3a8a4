"""traceLib's text in its variants."""

import gzip

import pytest

MERGED = """0.1 Ini_open 0 0 my image.bin
0.1 End_open 0 0 my image.bin
0.125 Ini_recv 0 1 250000 -1
0.2 Ini_read 1 0 600 my image.bin
0.25 End_read 1 0 600 my image.bin
0.25 Ini_read 2 0 400 my image.bin
0.3 End_read 2 0 400 my image.bin
0.5 Ini_send 3 0 250000 1
0.6 End_send 3 0 250000 1
0.6 End_recv 0 1 250000 -1
0.7 Ini_bcas 4 0 10 1
0.7 Ini_bcas 1 1 10 1
0.75 End_bcas 4 0 10 1
0.75 End_bcas 1 1 10 1
0.8 Ini_pwri 2 1 4096 512 out.bin
0.9 End_pwri 2 1 4096 512 out.bin
"""


def lines_of(rank):
    return "".join(line for line in MERGED.splitlines(True) if line.split()[3] == str(rank))


@pytest.fixture
def clean(write, calls_of):
    return calls_of(write("clean.txt", MERGED))


def test_calls_have_their_times_sizes_and_offsets(clean):
    files = [
        (o["action"], o["file"], o["offset"], o["bytes"])
        for c in clean
        for o in c["operations"]
        if "file" in o
    ]
    assert files == [
        ("open", "my image.bin", 0, 0),
        ("read", "my image.bin", 0, 600),
        ("read", "my image.bin", 600, 400),
        ("write", "out.bin", 512, 4096),
    ]
    send = clean[3]
    assert (send["function"], send["start_s"], send["duration_s"], send["work_s"]) == (
        "MPI_Send",
        0.5,
        0.1,
        0.2,
    )
    assert [call["operations"][0]["peer"] for call in clean if call["function"] == "MPI_Bcast"] == [1, 1]


def test_the_element_size_scales_messages_and_not_files(foresim, write):
    guessed = foresim.json("simulate", write("t.txt", MERGED), "--platform", "ideal")
    told = foresim.json("simulate", "t.txt", "--from", "tracelib:4", "--platform", "ideal")
    assert (guessed["message_bytes"], told["message_bytes"], told["io_read_bytes"]) == (250000, 1000000, 1000)
    assert "--from tracelib:8" in guessed["warnings"][0] and told["warnings"] == []


def test_a_file_as_people_save_it(write, calls_of, clean, as_people_save):
    assert calls_of(write("saved.txt", as_people_save(MERGED))) == clean


@pytest.mark.parametrize(
    "text",
    [
        MERGED.replace("0.", "0,"),
        MERGED.replace("_bcas", "_bcast").replace("_pwri", "_pwrit"),
        MERGED.replace("_send ", "_send\0 ").replace("_open ", "_open\0"),
        "".join(sorted(MERGED.splitlines(True))),
        "".join(
            " ".join(line.split()[:4]) + "\n" if "End_" in line else line for line in MERGED.splitlines(True)
        ),
        "1528000000.5 Ini_time 0 0\n1528000000.5 Ini_time 0 1\n" + MERGED,
        "".join(f"500 Ini_time 0 {rank}\n" for rank in (0, 1)) + MERGED.replace("0.", "500."),
    ],
    ids=["comma", "five letters", "nul", "sorted", "bare ends", "relative", "absolute"],
)
def test_a_variant_gives_the_same_calls(write, calls_of, clean, text):
    assert calls_of(write("variant.log", text)) == clean


def test_a_file_a_rank(write, calls_of, clean):
    for rank in 0, 1:
        write(f"run/trace_{rank}.txt", lines_of(rank))
    assert calls_of("run/trace_1.txt") == clean
    assert calls_of("run", "--from", "tracelib") == clean


def test_a_compressed_file_a_rank(tmp_path, calls_of, clean):
    for rank in 0, 1:
        (tmp_path / f"trace_{rank}.txt.gz").write_bytes(gzip.compress(lines_of(rank).encode()))
    assert calls_of("trace_1.txt.gz") == clean


def test_a_rank_that_starts_later_is_moved(write, calls_of):
    write("run/0.txt", "1528000000,25 Ini_time\n" + lines_of(0))
    write("run/1.txt", "1528000000,26 Ini_time\n" + lines_of(1))
    starts = {call["function"]: call["start_s"] for call in calls_of("run/0.txt")}
    assert (starts["MPI_Send"], starts["pwrite"]) == (0.5, 0.81)


def test_a_run_that_ends_inside_a_call_is_incomplete(foresim, write):
    assert not foresim.json("info", write("t.txt", MERGED + "1 Ini_recv 3 1 8 0\n"))["complete"]


@pytest.mark.parametrize(
    "line",
    [
        "1 Ini_sned 5 0 8 1",
        "x Ini_send 5 0 8 1",
        "1 Ini_send 5 0 8",
        "1 Ini_send 5 0 8 2",
        "1 Ini_read 5 0 8",
        MERGED,
    ],
)
def test_a_malformed_line_is_refused_with_its_number(write, refusal, line):
    assert "t.txt:17: " in refusal(write("t.txt", MERGED + line))
