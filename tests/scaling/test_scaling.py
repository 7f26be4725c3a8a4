"""scale, study and formula, as their users call them."""

import json
import math
import os
import re

import pytest

SUM = "2*n/p*tc + 6*(log2(p)-1)*(ts+tw)"
NETWORK = '[network]\nbandwidth = "8MB/s"\nlatency = "50us"\n'


@pytest.fixture
def laplace(build):
    return ["mpirun.openmpi", "-np", "{p}", build / "examples" / "laplace" / "laplace"]


def generate(foresim, pattern, counts, *options):
    """A second of work in all, shared among the ranks."""
    paths = [f"{pattern}-{ranks}.fsim" for ranks in counts]
    for ranks, path in zip(counts, paths):
        work = f"{0.1 / ranks}s"
        foresim.run("generate", pattern, "--ranks", ranks, "--work", work, *options, "-o", path)
    return paths


def charts_in(page):
    findings = json.loads(re.search(r'id="findings-alone">(.*?)</script>', page.read_text())[1])
    blocks = [block for section in findings["sections"] for block in section["blocks"]]
    return {block["caption"]: block for block in blocks if block["kind"] == "lineChart"}


def test_predicts_what_a_larger_run_then_gives(foresim):
    (foresim.folder / "lab.toml").write_text(NETWORK)
    *small, large = generate(foresim, "allreduce", [16, 2, 8, 4, 64])
    options = ["-p", "lab.toml", "-p", "ideal", "--predict-ranks", "1024, 64", "-o", "page.html"]
    lab, ideal = foresim.json("scale", *small, *options)["curves"]

    truth = foresim.json("simulate", large, "-p", "lab.toml")["runtime_s"]
    prediction = lab["predictions"][0]
    assert prediction["runtime_s"] == pytest.approx(truth, rel=0.01)
    assert prediction["low_s"] < truth < prediction["high_s"]
    # 1/p + 0.001 log2(p) seconds: 11.9 ms on 256 ranks, and 11.0 ms on 512.
    assert (lab["scaling"], lab["stops_paying_beyond_ranks"]) == ("strong", 256)
    assert [point["speedup"] for point in ideal["points"]] == pytest.approx([1, 2, 4, 8])
    series = charts_in(foresim.folder / "page.html")["Speed-up"]["series"]
    assert {each["name"] for each in series} == {"lab", "ideal", "Ideal"}
    # The library takes another algorithm on 128 ranks, which no law foresees.
    (larger,) = generate(foresim, "allreduce", [128])
    assert foresim.json("simulate", larger, "-p", "lab.toml")["runtime_s"] > truth
    assert "stop paying beyond 64" in " ".join(foresim.run("scale", *small, "-p", "lab.toml").stdout.split())


def test_a_job_that_outgrows_its_node_tells_networks_apart(foresim):
    *small, large = generate(foresim, "halo2d", [16, 32, 64, 256], "--bytes", "256KiB")
    platforms = ["cluster-hdr", "cluster-roce25"]
    options = ["-p", platforms[0], "-p", platforms[1], "--predict-ranks", 256]
    curves = foresim.json("scale", *small, *options)["curves"]
    truths = [foresim.json("simulate", large, "-p", platform)["runtime_s"] for platform in platforms]
    assert truths[1] > 1.3 * truths[0]
    assert [curve["predictions"][0]["runtime_s"] for curve in curves] == pytest.approx(truths, rel=0.05)
    assert all(curve["trusted"] for curve in curves)
    text = foresim.run("scale", *small, *options).stdout
    assert re.search(r"Ranks +cluster-hdr +cluster-roce25 +From", text) and "Scaling of" in text


def test_nothing_beyond_the_platform_or_the_evidence_is_trusted(foresim):
    small = generate(foresim, "allreduce", [2, 4, 8])
    (curve,) = foresim.json("scale", *small, "-p", "ideal", "--predict-ranks", "64,128,16000000")["curves"]
    assert [(each["method"], each["trusted"]) for each in curve["predictions"]] == [
        ("growing", True),
        ("growing", False),
        ("laws", False),
    ]
    assert not curve["trusted"] and "On 64 ranks expect" in curve["verdict"]
    (curve,) = foresim.json("scale", *small, "-p", "ideal", "--set", "nodes.count=32")["curves"]
    assert [each["trusted"] for each in curve["predictions"]] == [True, True, False]
    assert "cannot be simulated" in curve["verdict"]


def test_a_stated_number_of_steps_holds_for_runs_and_predictions(foresim):
    small = generate(foresim, "allreduce", [2, 4, 8])
    (curve,) = foresim.json("scale", *small, "--steps", 1000, "--predict-ranks", 16)["curves"]
    rows = curve["points"] + curve["predictions"]
    assert [row["runtime_s"] for row in rows] == pytest.approx([50, 25, 12.5, 6.25], rel=0.03)


def test_runs_on_namesakes_are_no_repeats(foresim):
    def simulate(trace, setting):
        foresim.run("simulate", trace, "-p", "ethernet-1g", "--set", setting, "-o", setting + trace)
        return setting + trace

    def curves(traces):
        return {curve["platform"]: len(curve["points"]) for curve in foresim.json("scale", *traces)["curves"]}

    halos = generate(foresim, "halo2d", [2, 4, 8])
    both = [simulate(halo, f"network.latency={latency}") for halo in halos for latency in ("1ms", "2ms")]
    assert curves(both) == {"ethernet-1g": 3, "ethernet-1g-2": 3}
    fitted = [simulate(halo, f"nodes.count={ranks}") for halo, ranks in zip(halos, [2, 4, 8])]
    assert curves(fitted) == {"ethernet-1g": 3}
    assert "without --platform" in foresim.run("scale", *fitted, "--model", "latency").stderr


def test_too_few_points_and_different_programs_get_a_message(foresim):
    halos = generate(foresim, "halo2d", [2, 4, 8])
    assert "too few points" in foresim.run("scale", halos[0], halos[0], status=2).stderr
    (curve,) = foresim.json("scale", *halos[1:])["curves"]
    assert not curve["trusted"] and "two counts of ranks" in curve["verdict"]

    mixed = halos + generate(foresim, "farm", [16])
    error = foresim.run("scale", *mixed, "-o", "page.html", status=2).stderr
    assert "halo2d-2.fsim" in error and "farm-16.fsim" in error and "one program" in error
    assert not (foresim.folder / "page.html").exists()
    assert foresim.json("scale", *mixed, "--same-program")["curves"][0]["predictions"]


@pytest.mark.parametrize(
    "options, words",
    [
        (["--predict-ranks", "1,024"], "thousands"),
        (["--predict-ranks", "6.5"], "whole number"),
        (["--predict-ranks", "nan"], '"nan"'),
        (["--sizes", "1,2,3"], "3 numbers for 2 traces"),
        (["--scaling", "week"], '"weak"'),
        (["--efficiency", "80"], "fraction"),
        (["--set", "nodes.cores=2"], "--platform"),
        (["-o", "other.fsim"], "writes a page"),
    ],
)
def test_a_wrong_option_is_named(foresim, options, words):
    assert words in foresim.run("scale", *generate(foresim, "halo2d", [2, 4]), *options, status=2).stderr


def test_a_study_records_each_count_and_size(foresim, laplace):
    options = ["--ranks", "1,2,3,4", "--sizes", "100,200,400", "-p", "ethernet-10m", "-o", "out"]
    study = foresim.json("study", *options, "--predict-sizes", 800, "--", *laplace, "{n}", 50)

    assert [curve["size"] for curve in study["curves"]] == [100, 200, 400]
    simulated = foresim.json("simulate", "out/p4-n400.fsim", "-p", "ethernet-10m")
    assert study["curves"][2]["points"][3]["runtime_s"] == pytest.approx(simulated["runtime_s"])
    (model,) = study["size_models"]
    # On this network the time is that of the rows that are swapped, which grow as the size.
    (larger,) = [each for each in model["predictions"] if each["ranks"] == 4]
    assert larger["runtime_s"] == pytest.approx(2 * simulated["runtime_s"], rel=0.3)
    assert len(list((foresim.folder / "out").iterdir())) == 13
    assert "Efficiency" in charts_in(foresim.folder / study["report"])
    # The sizes are found again from the ranks' command lines.
    again = foresim.json("scale", *study["traces"], "-p", "ethernet-10m")
    assert again["curves"] == study["curves"]


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["--ranks", "2,4", "--", "touch", "ran"], "no {p}"),
        (["--ranks", "2,4", "--", "touch", "{p}", "{n}"], "--sizes"),
        (["--ranks", "2,4", "--predict-ranks", "64", "--", "touch", "{p}"], "too few points"),
        (["--ranks", "2,4", "-p", "ideal", "--set", "nodes.count=2", "--", "touch", "{p}"], "4 ranks"),
        (["--ranks", "2,4", "--repeat", "1000", "--", "touch", "{p}"], "at most"),
    ],
)
def test_a_study_that_cannot_succeed_runs_no_job(foresim, arguments, words):
    assert words in foresim.run("study", *arguments, status=2).stderr
    assert list(foresim.folder.iterdir()) == []


def test_a_failed_job_keeps_the_recordings_before_it_and_earlier_results(foresim, laplace):
    out = foresim.folder / "out"
    out.mkdir()
    earlier = {name: foresim.leave_earlier(out / name) for name in ("report.html", "p1.fsim")}
    # Two rows are too few for three ranks.
    error = foresim.run("study", "--ranks", "1,3", "-o", "out", "--", *laplace, 2, status=1).stderr
    assert "out/recording-1.fsim" in error
    assert foresim.json("info", "out/recording-1.fsim")["ranks"] == 1
    assert {name: (out / name).read_bytes() for name in earlier} == earlier


def test_a_study_names_a_trace_left_from_another(foresim, laplace):
    assert "not of this study" not in foresim.run("study", "--ranks", "1,3", "--", *laplace, 64, 2).stderr
    assert "p3.fsim is not of" in foresim.run("study", "--ranks", "1,2", "--", *laplace, 32, 2).stderr


def test_a_crowded_recording_is_trusted_only_once_it_is_simulated(foresim, laplace):
    one_core = ["taskset", "-c", min(os.sched_getaffinity(0)), laplace[0], "--bind-to", "none", *laplace[1:]]
    study = foresim.json("study", "--ranks", "1,2,3,4", "--", *one_core, 64, 2)
    assert "But 4 ranks shared 1 core" in study["curves"][0]["verdict"]
    assert not study["curves"][0]["trusted"]
    assert "core" not in foresim.json("scale", *study["traces"], "-p", "ideal")["curves"][0]["verdict"]


def test_a_formula_takes_its_constants_from_the_platform(foresim):
    (foresim.folder / "lab.toml").write_text(NETWORK)
    options = ["-p", "lab.toml", "--let", "tc=2 ns", "--ranks", "4,64", "--sizes", "1e6,1e8"]
    (lab,) = foresim.json("formula", SUM, *options)["platforms"]
    assert lab["constants"] == pytest.approx({"tc": 2e-9, "ts": 100e-6, "tw": 1e-6})
    for curve in lab["curves"]:
        for point in curve["points"]:
            n, p = curve["size"], point["ranks"]
            assert point["runtime_s"] == pytest.approx(4e-9 * n / p + 6 * (math.log2(p) - 1) * 101e-6)
    assert len(lab["curves"]) == len(lab["curves"][0]["points"]) == 2


def test_a_formula_is_held_against_traces(foresim):
    (foresim.folder / "lab.toml").write_text(NETWORK)
    traces = generate(foresim, "allreduce", [2, 4, 8])
    options = [*traces, "-p", "lab.toml", "--sizes", "1e9", "-o", "page.html"]
    right, double = (
        foresim.json("formula", f"{factor}*(n*tc/p + 10*log2(p)*(ts+tw))", *options)["platforms"][0]
        for factor in (1, 2)
    )
    assert right["mean_errors"]["lab"] < 1e-6
    assert [run["error"] for run in double["runs"]] == pytest.approx([1, 1, 1])
    chart = next(iter(charts_in(foresim.folder / "page.html").values()))
    assert [series["stroke"] for series in chart["series"]] == ["line", "dots"]
    assert "--sizes" in foresim.run("formula", "n/p", *traces, status=2).stderr
