"""Caches, memory and threads as a user meets them, in a trace that is written by hand."""

import json
import subprocess
import sys

import pytest
from pytest import approx

LEVELS = [
    {"size": "1MB", "bandwidth": "100GB/s"},
    {"size": "31MB", "cores": 4, "bandwidth": "50GB/s"},
    {"bandwidth": "10GB/s"},
]
NODE = '[nodes]\ncores = 8\nl3_cache = "32MB"\nmemory_bandwidth = "20GB/s"\nspeed = 1\n'
MESSAGES = '[intranode]\ncopy_bandwidth = "5GB/s"\n[network]\nbandwidth = "unlimited"\n'
BARRIER = {"rank": "all", "function": "MPI_Barrier"}


def write(foresim, trace, *lines):
    text = "".join(json.dumps(line) + "\n" for line in [{"trace": trace}, *lines])
    (foresim.folder / "run.jsonl").write_text(text)
    (foresim.folder / "node.toml").write_text(NODE + MESSAGES)


def write_streams(foresim, ranks=8):
    """Alone, a rank's 100 MB explain all of its 10 ms."""
    work = {"rank": "all", "work": "10ms", "traffic": "100MB", "footprint": "1TB"}
    write(foresim, {"ranks": ranks, "memory_levels": LEVELS}, work, BARRIER)


def names(result):
    return [diagnostic["name"] for diagnostic in result["diagnostics"]]


def test_eight_streams_take_as_long_as_their_bytes(foresim):
    write_streams(foresim)
    run = foresim.json("simulate", "run.jsonl", "-p", "node.toml")
    assert run["runtime_s"] == approx(0.8 / 20)
    assert run["memory_wait_s"] == approx(0.03)
    assert (run["traffic_bytes"], run["footprint_bytes"], run["warnings"]) == (8e8, 1e12, [])
    assert "memory waits" in foresim.run("simulate", "run.jsonl", "-p", "node.toml").stdout
    assert foresim.json("simulate", "run.jsonl", "-p", "ideal")["runtime_s"] == 0.01


def test_info_shows_the_traffic_and_the_recording_machine(foresim):
    write_streams(foresim)
    info = foresim.json("info", "run.jsonl")
    assert info["memory_levels"][1] == {"size_bytes": 31e6, "cores": 4, "bandwidth_bytes_per_s": 50e9}
    assert info["parallel_work_s"] is None
    text = foresim.run("info", "run.jsonl").stdout
    assert "800 MB, with a footprint of up to 1.00 TB" in text
    assert "31.0 MB shared by 4 cores, 50.0 GB/s for one core" in text


@pytest.mark.parametrize("name", ["kept.fsim", "kept.jsonl", "kept.otf2"])
def test_a_prediction_keeps_all_that_a_later_replay_needs(foresim, name):
    work = {"rank": "all", "work": "10ms", "parallel_work": "8ms", "traffic": "60MB", "footprint": "20MB"}
    write(foresim, {"ranks": 4, "memory_levels": LEVELS}, work, BARRIER, work)
    first = foresim.json("simulate", "run.jsonl", "-p", "node.toml", "-o", name)
    assert foresim.json("info", name)["memory_wait_s"] == first["memory_wait_s"] > 0
    there = ["-p", "node.toml", "--set", "placement.cores_per_rank=2", "--set", "nodes.l3_bandwidth=20GB/s"]
    again, original = (foresim.json("simulate", trace, *there) for trace in (name, "run.jsonl"))
    assert again["runtime_s"] == original["runtime_s"] != first["runtime_s"]


def test_an_export_that_loses_the_traffic_says_so(foresim):
    write_streams(foresim)
    assert "traffic_dropped" in names(foresim.json("convert", "run.jsonl", "run.goal"))


@pytest.mark.parametrize(
    "trace, line, cause",
    [
        ({}, {"work": "1ms", "parallel_work": "2ms"}, "parts of the same line's work"),
        ({}, {"traffic": "1MB"}, "parts of the same line's work"),
        ({}, {"work": "1ms", "parallel_work": 0.001}, "parallel_work_s takes seconds"),
        ({}, {"function": "MPI_Barrier", "parallel_work": "1ms"}, "cannot be longer"),
        ({"memory_levels": LEVELS[:2]}, {"work": "1ms"}, "ends with the memory"),
        ({"memory_levels": [{}]}, {"work": "1ms"}, "needs one core's bandwidth"),
        ({"memory_levels": [{"bandwidth": 0}]}, {"work": "1ms"}, "a rate such as"),
    ],
)
def test_work_that_cannot_be_is_refused(foresim, trace, line, cause):
    write(foresim, trace, {"rank": 0, **line})
    assert cause in foresim.run("info", "run.jsonl", status=2).stderr


def test_analyze_blames_memory_and_tries_more_of_it(foresim):
    write_streams(foresim)
    result = foresim.json("analyze", "run.jsonl", "-p", "node.toml", "-o", "page.html")
    assert [(found["fault"], found["share"]) for found in result["diagnoses"]] == [("memory", approx(0.75))]
    assert result["memory"] == {"wait_s": approx(0.03), "traffic_bytes": 8e8, "share_of_work": approx(1)}
    runtimes = {change["kind"]: change["runtime_s"] for change in result["what_if"]["changes"]}
    assert (runtimes["memory"], runtimes["half_filled"], runtimes["cpu"]) == approx((0.02, 0.02, 0.04))
    assert "Memory limits the computing" in (foresim.folder / "page.html").read_text()
    window = foresim.json("analyze", "run.jsonl", "-p", "node.toml", "--end", "10ms", "--no-what-if")
    assert window["memory"]["wait_s"] == approx(0.0075)


def test_ranks_on_a_fuller_node_are_not_called_slow(foresim):
    write_streams(foresim, ranks=12)
    result = foresim.json("analyze", "run.jsonl", "-p", "node.toml", "--set", "nodes.count=2")
    assert [found["fault"] for found in result["diagnoses"]] == ["memory"]
    assert "half_filled" not in [change["kind"] for change in result["what_if"]["changes"]]


def test_a_placement_that_takes_more_nodes_says_so(foresim):
    write_streams(foresim, ranks=16)
    result = foresim.json("analyze", "run.jsonl", "-p", "node.toml", "--set", "nodes.count=100")
    changes = [change["change"] for change in result["what_if"]["changes"]]
    assert {"cyclic placement on 16 nodes", "half-filled nodes (4 ranks on each of 4)"} <= set(changes)


def test_ranks_in_one_domain_of_a_half_empty_node_are_tried_apart(foresim):
    write_streams(foresim, ranks=4)
    packed = ["--set", "nodes.sockets=2", "--set", "placement.binding=cores"]
    tried = foresim.json("analyze", "run.jsonl", "-p", "node.toml", *packed)["what_if"]
    spaced = [change["runtime_s"] for change in tried["changes"] if change["change"].startswith("spacing")]
    assert (tried["runtime_s"], spaced) == (approx(0.04), [approx(0.02)])


def test_analyze_tells_of_memory_before_any_node_is_shared(foresim):
    write_streams(foresim)
    assert "bytes from memory explain 100" in " ".join(foresim.json("analyze", "run.jsonl")["verdict"])
    write(foresim, {"ranks": 8, "memory_levels": LEVELS}, {"rank": "all", "work": "10ms", "traffic": "1MB"})
    assert "emory limits" not in " ".join(foresim.json("analyze", "run.jsonl", "-p", "node.toml")["verdict"])


def test_a_study_inside_one_saturated_node_is_strong_scaling_and_gains_from_more_nodes(foresim):
    for ranks in 1, 2, 4, 8, 64:
        work = {"rank": "all", "work_s": 0.08 / ranks, "traffic": 800_000_000 // ranks}
        write(foresim, {"ranks": ranks, "memory_levels": LEVELS}, work, BARRIER)
        (foresim.folder / "run.jsonl").rename(foresim.folder / f"p{ranks}.jsonl")
    traces = [f"p{ranks}.jsonl" for ranks in (1, 2, 4, 8)]
    platform = ["-p", "node.toml", "--set", "nodes.memory_bandwidth=10GB/s"]
    (curve,) = foresim.json("scale", *traces, *platform, "--predict-ranks", 64)["curves"]
    truth = foresim.json("simulate", "p64.jsonl", *platform)["runtime_s"]
    assert curve["scaling"] == "strong" and truth < curve["points"][-1]["runtime_s"] / 2
    assert curve["predictions"][0]["runtime_s"] == pytest.approx(truth, rel=0.05)


def test_a_known_runtime_gives_the_score_and_ends_the_doubt(foresim):
    write(foresim, {"ranks": 2, "score": 0.6, "memory_levels": LEVELS}, {"rank": "all", "work": "10ms"})
    guessed = foresim.json("simulate", "run.jsonl", "-p", "large-fat-tree")
    assert guessed["runtime_s"] == approx(0.01 * 0.6 / 0.34)
    assert names(guessed) == ["core_speed_unknown"]
    fitted = foresim.json("simulate", "run.jsonl", "-p", "large-fat-tree", "--known-runtime", "15ms")
    assert fitted["core_speed"] == {"key": "nodes.score", "value": approx(0.4, rel=1e-3)}
    assert (fitted["runtime_s"], names(fitted)) == (approx(0.015, rel=1e-3), [])
    kept = foresim.run("platforms", "large-fat-tree", "--set", "nodes.score=0.4").stdout
    (foresim.folder / "mine.toml").write_text(kept)
    later = foresim.json("simulate", "run.jsonl", "-p", "mine.toml")
    assert later["runtime_s"] == approx(0.015) and "core_speed_unknown" not in names(later)


def test_a_known_runtime_that_the_cores_do_not_decide(foresim):
    write(foresim, {"ranks": 1}, {"rank": 0, "work": "1ms", "sleep_s": 0.1})
    fit = ["simulate", "run.jsonl", "-p", "ethernet-1g", "--known-runtime"]
    weak = foresim.json(*fit, "104ms")
    assert weak["core_speed"] == {"key": "nodes.speed", "value": approx(0.25, rel=0.02)}
    assert names(weak) == ["core_speed_doubtful"]
    assert "even 256 times as fast" in foresim.run(*fit, "50ms", status=2).stderr
    assert "above 0" in foresim.run(*fit, "0", status=2).stderr


def test_too_many_ranks_a_node_are_refused(foresim):
    write_streams(foresim)
    nine = ["-p", "node.toml", "--set", "placement.ranks_per_node=9"]
    assert "lower ranks_per_node" in foresim.run("simulate", "run.jsonl", *nine, status=2).stderr


def test_real_codes_on_whole_memory_domains(foresim, root, shared_data):
    script = [sys.executable, root / "validation" / "memory_scaling.py", "--foresim", foresim.program]
    data = ["--data", shared_data / "fritz-node-scaling"]
    done = subprocess.run([*script, *data], capture_output=True, text=True)
    assert done.returncode == 0 and "runs on whole domains" in done.stdout, done.stdout + done.stderr
