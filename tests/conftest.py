"""What the end-to-end tests share: the built program, and an environment in which MPI jobs start."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("FORESIM_BUILD", ROOT / "build"))

os.environ.update(
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_rmaps_base_oversubscribe="1",
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
)


class Foresim:
    """Runs the program in a folder of the test's own."""

    def __init__(self, folder):
        self.folder = folder
        self.program = BUILD / "bin" / "foresim"

    def run(self, *arguments, status=0, **options):
        options = {"cwd": self.folder, "timeout": 180, **options}
        command = [self.program, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", **options)
        assert status in (None, done.returncode), f"status {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def json(self, command, *arguments, **options):
        return json.loads(self.run(command, "--json", *arguments, **options).stdout)


@pytest.fixture
def foresim(tmp_path):
    return Foresim(tmp_path)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session")
def unshare():
    """The start of a command that runs in namespaces of its own."""
    command = ["unshare", "--map-root-user", "--fork"]
    if subprocess.run([*command, "--time", "--mount", "--uts", "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine does not let us make namespaces")
    return command


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("other people's files are not beside the checkout, in ../shared/data")
    return folder
