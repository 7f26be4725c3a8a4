"""simulate, info and compare, as a user calls them."""

import resource

import pytest

TOTALS = [
    "ranks",
    "runtime_s",
    "calls",
    "messages",
    "message_bytes",
    "unmatched_messages",
    "io_read_bytes",
    "io_write_bytes",
    "unmodelled_calls",
]


def write_trace(foresim, name, *lines):
    (foresim.folder / name).write_text("".join(f"{line}\n" for line in lines))
    return [name, "--from", "simgrid"]


@pytest.fixture
def halo(foresim):
    foresim.run(
        "generate", "halo2d", "--ranks", 16, "--bytes", "100kB", "--imbalance", 0.1, "-o", "halo.fsim"
    )
    return "halo.fsim"


def test_one_message_takes_what_the_formula_says(foresim):
    calls = ["0 send 1 0 1000000 6", "1 recv 0 0 1000000 6", "0 finalize", "1 finalize"]
    trace = write_trace(foresim, "one.txt", *calls)
    (foresim.folder / "lab.toml").write_text('[network]\nbandwidth = "100Mbit/s"\nlatency = "10us"\n')
    result = foresim.json("simulate", *trace, "--platform", "lab.toml", "-o", "out.fsim")
    assert result["runtime_s"] == 0.08002
    assert [result[key] for key in TOTALS] == [2, 0.08002, 4, 1, 1000000, 0, 0, 0, 0]
    assert result["complete"] is True and result["warnings"] == []
    assert result.items() <= foresim.json("info", "out.fsim").items()
    faster = foresim.json("simulate", *trace, "--platform", "lab.toml", "--set", "network.bandwidth=1Gbit/s")
    assert faster["runtime_s"] == 0.00802


@pytest.mark.parametrize("model", ["flow", "latency"])
def test_simulating_twice_gives_identical_files(foresim, halo, model):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        options = ["--model", model, "--set", "nodes.noise=0.1", "--set", f"seed={seed}"]
        foresim.run("simulate", halo, "-p", "ethernet-1g", *options, "-o", f"{name}.fsim")
    a, b, c = ((foresim.folder / f"{name}.fsim").read_bytes() for name in "abc")
    assert a == b != c


def test_repeat_gives_the_range_of_its_seeds(foresim, halo):
    each = sorted(
        foresim.json("simulate", halo, "-p", "ethernet-1g", "--set", f"seed={seed}")["runtime_s"]
        for seed in (1, 2, 3)
    )
    assert each[0] < each[2]
    repeat = foresim.json("simulate", halo, "-p", "ethernet-1g", "--repeat", 3)["repeat"]
    assert repeat == {"runs": 3, "min_s": each[0], "median_s": each[1], "max_s": each[2]}
    assert "seed changes nothing" in foresim.run("simulate", halo, "-p", "ideal", "--repeat", 2).stderr
    foresim.run("simulate", halo, "-p", "ideal", "--repeat", 0, status=2)


def test_a_deadlock_fails_names_its_calls_and_writes_nothing(foresim):
    trace = write_trace(foresim, "stuck.txt", "0 recv 1 7 1", "1 recv 0 7 1")
    error = foresim.run("simulate", *trace, "-p", "ideal", "-o", "out.fsim", status=1).stderr
    assert "rank 0, call 0: MPI_Recv (receive from rank 1, tag 7)" in error
    assert "rank 1, call 0" in error
    assert [path.name for path in foresim.folder.iterdir()] == ["stuck.txt"]


@pytest.mark.parametrize(
    "damage, words",
    [
        (lambda whole: whole[: len(whole) // 2], "its end is missing"),
        (lambda whole: whole[:100] + bytes([whole[100] ^ 0xFF]) + whole[101:], "checksum"),
        (lambda whole: b"", "not a Foresim trace"),
        (lambda whole: whole[:8] + b"\x03" + whole[9:], "format version 3"),
    ],
)
def test_a_damaged_trace_is_refused_by_every_command(foresim, halo, damage, words):
    (foresim.folder / "bad.fsim").write_bytes(damage((foresim.folder / halo).read_bytes()))
    kept = {name: foresim.leave_earlier(name, "simulated") for name in ("kept.fsim", "kept.html")}
    for command in (
        ["info"],
        ["simulate", "-p", "ideal", "-o", "kept.fsim"],
        ["report", "-o", "kept.html"],
        ["compare", halo],
    ):
        done = foresim.run(*command, "bad.fsim", status=2)
        assert "bad.fsim" in done.stderr and words in done.stderr and done.stdout == ""
    assert {name: (foresim.folder / name).read_bytes() for name in kept} == kept
    assert len(list(foresim.folder.iterdir())) == 4


def test_a_write_that_fails_keeps_the_earlier_file(foresim, halo):
    kept = foresim.folder / "out.fsim"
    earlier = foresim.leave_earlier(kept, "simulated")
    small_disk = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))}
    done = foresim.run("simulate", halo, "-p", "ethernet-1g", "-o", "out.fsim", status=1, **small_disk)
    assert "out.fsim: cannot write" in done.stderr
    assert kept.read_bytes() == earlier and len(list(foresim.folder.iterdir())) == 2


def test_the_output_may_not_be_the_input(foresim, halo):
    before = (foresim.folder / halo).read_bytes()
    foresim.run("simulate", halo, "-p", "ideal", "-o", f"./{halo}", status=2)
    assert (foresim.folder / halo).read_bytes() == before


def test_a_wrong_call_gets_a_mend(foresim):
    assert 'did you mean "simulate"' in foresim.run("simulat", status=2).stderr
    assert "--platform is required" in foresim.run("simulate", "run.fsim", status=2).stderr
    assert "absent.fsim" in foresim.run("info", "absent.fsim", status=2).stderr


def test_compare_finds_the_rank_the_kind_and_the_call_that_differ(foresim):
    # Rank 1 computes for 10 ms and sends twice; in the other run its second stretch takes 30 ms, not 20.
    for name, flops in (("real", 2e7), ("predicted", 3e7)):
        calls = [
            "0 recv 1 0 1",
            "0 recv 1 0 1",
            "1 compute 1e7",
            "1 send 0 0 1",
            f"1 compute {flops}",
            "1 send 0 0 1",
        ]
        trace = write_trace(foresim, f"{name}.txt", *calls, "2 compute 1e7", "2 finalize")
        foresim.run("simulate", *trace, "-p", "ideal", "-o", f"{name}.fsim")
    other, same = foresim.json("compare", "real.fsim", "predicted.fsim", "real.fsim")["comparisons"]

    assert other["runtime"] == pytest.approx({"reference_s": 0.03, "other_s": 0.04, "error": 1 / 3})
    assert [rank["error"] for rank in other["ranks"]] == pytest.approx([1 / 3, 1 / 3, 0])
    assert other["kinds"]["computing"]["error"] == pytest.approx(1 / 4)
    assert other["kinds"]["receive"]["other_s"] == pytest.approx(0.04 / 3)
    assert (other["drift"]["rank"], other["drift"]["call"], other["drift"]["reference_s"]) == (0, 1, 0.03)
    assert same["drift"] is None and same["runtime"]["error"] == 0
    assert "on rank 0, at call 1" in foresim.run("compare", "real.fsim", "predicted.fsim").stdout


def test_compare_says_when_the_runs_are_of_different_jobs(foresim, halo):
    foresim.run("generate", "allreduce", "--ranks", 16, "-o", "other.fsim")
    foresim.run("generate", "halo2d", "--ranks", 4, "-o", "fewer.fsim")
    assert "different calls" in foresim.run("compare", halo, "other.fsim").stderr
    assert "16 ranks" in foresim.run("compare", halo, "fewer.fsim", status=2).stderr


def test_what_cannot_fit_in_memory_is_refused_before_it_is_begun(foresim):
    def with_a_gigabyte():
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))

    generate = ["generate", "allreduce", "-o", "run.fsim", "--ranks"]
    done = foresim.run(*generate, 4_000_000, status=2, preexec_fn=with_a_gigabyte)
    assert "4000000 ranks takes at least 4.1 GB of memory, and there is 1.0 GB" in done.stderr


@pytest.mark.parametrize(
    "platform, option",
    [("ethernet-1g", "--set=network.queues=fifo")]
    + [
        (name, f"--model={model}")
        for name in ["ethernet-1g", "infiniband-hdr"]
        for model in ["flow", "latency", "flit"]
    ],
)
def test_keeping_the_links_history_changes_no_time(foresim, platform, option):
    foresim.run("generate", "halo2d", "--ranks", 16, "--iterations", 3, "--imbalance", 0.3, "-o", "grid.fsim")
    words = ["simulate", "grid.fsim", "-p", platform, option, "--set", "nodes.cores=2"]
    assert foresim.json(*words, "-o", "kept.fsim") == foresim.json(*words)
