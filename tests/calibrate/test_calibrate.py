"""calibrate with real launchers. Only what a busy machine cannot change is asserted."""

import os
import subprocess
import tomllib

import pytest


def calibrate(foresim, *launcher):
    result = foresim.json("calibrate", "-o", "here.toml", "--", *launcher)
    assert [path.name for path in foresim.folder.iterdir()] == ["here.toml"]
    return result, tomllib.loads((foresim.folder / "here.toml").read_text())


@pytest.mark.parametrize("library", ["openmpi", "mpich"])
def test_describes_one_host_and_replays_on_it(foresim, build, library):
    result, platform = calibrate(foresim, f"mpirun.{library}", "-np", 2)
    assert platform["mpi"]["library"] == library
    assert platform["nodes"]["count"] == 1 and "network" not in platform
    assert "the network" in result["unmeasured"][0]
    assert {"intranode.round_trip", "intranode.exchange", "barrier"} <= {
        check["experiment"] for check in result["checks"]
    }

    foresim.run(
        "record", "--", "mpirun.openmpi", "-np", 2, build / "examples" / "laplace" / "laplace", 64, 20
    )
    recorded = foresim.json("info", "run.fsim")
    replayed = foresim.json("simulate", "run.fsim", "-p", "here.toml")
    assert replayed["compute_s"] == pytest.approx(recorded["compute_s"], rel=0.01)
    slower = foresim.json(
        "simulate", "run.fsim", "-p", "here.toml", "--set", f"nodes.score={recorded['score'] / 2}"
    )
    assert slower["compute_s"] == pytest.approx(2 * recorded["compute_s"], rel=0.01)


def test_finds_the_test_beds_hosts_and_protocol(foresim, root):
    if os.geteuid() != 0 or subprocess.run(["unshare", "--net", "--mount", "true"]).returncode != 0:
        pytest.skip("the test bed needs root, and network namespaces")
    result, platform = calibrate(
        foresim, root / "validation" / "shaped-mpirun", "--rate", "100mbit", "-np", 2
    )
    assert platform["mpi"]["transport"] == "tcp"
    assert 65000 < int(platform["mpi"]["eager_limit"].split()[0]) <= 65536
    assert platform["nodes"]["cores"] == 1 and "shared_cores" in platform["nodes"]
    assert any("inside a node" in note for note in result["unmeasured"])


@pytest.mark.parametrize(
    "launcher, status, words", [("false", 1, "status 1"), ("true", 2, "did not run the probe")]
)
def test_a_launcher_that_runs_no_probe_leaves_the_old_file(foresim, launcher, status, words):
    (foresim.folder / "here.toml").write_text("earlier")
    assert words in foresim.run("calibrate", "--", launcher, status=status).stderr
    assert {path.name: path.read_text() for path in foresim.folder.iterdir()} == {"here.toml": "earlier"}
