import os

import pytest


@pytest.fixture(scope="session")
def users_environment(build, tmp_path_factory):
    """Foresim on the PATH, and Open MPI under the plain names even if MPICH is the system's choice."""
    links = tmp_path_factory.mktemp("bin")
    for name in ("mpicc", "mpirun"):
        (links / name).write_text(f'#!/bin/sh\nexec {name}.openmpi "$@"\n')
        (links / name).chmod(0o755)
    return {**os.environ, "PATH": os.pathsep.join([str(build / "bin"), str(links), os.environ["PATH"]])}
