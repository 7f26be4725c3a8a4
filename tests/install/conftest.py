"""Installs the tree that is already built, and uses it as a stranger would."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

NOBODY = 65534


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, f"{command}: status {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done.stdout


@pytest.fixture(scope="session", name="output_of")
def output_of_fixture():
    return output_of


@pytest.fixture(scope="session")
def public():
    """Unlike pytest's own folders, one that other users may enter."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="session")
def prefix(public, build):
    """An installation that has been moved since it was made."""
    output_of("cmake", "--install", build, "--prefix", public / "first")
    return (public / "first").rename(public / "mis programas (versión nueva)")


@pytest.fixture(scope="session")
def spanish(public):
    output_of("localedef", "-i", "es_ES", "-f", "UTF-8", public / "es_ES.UTF-8")
    variables = {"LOCPATH": str(public), "LC_ALL": "es_ES.UTF-8", "LANGUAGE": "es"}
    assert output_of("locale", "decimal_point", env={**os.environ, **variables}) == ",\n"
    return variables


class Stranger:
    """Is not root, speaks Spanish, and sees neither the checkout nor the build."""

    def __init__(self, home, variables, hidden):
        self.home = home
        self.variables = {"HOME": str(home), "PATH": "/usr/bin:/bin", **variables}
        self.hidden = hidden
        if os.geteuid() == 0:
            os.chown(home, NOBODY, NOBODY)

    def run(self, *command, installed):
        hide = "".join(f"mount -t tmpfs none '{folder}' && " for folder in self.hidden)
        if os.geteuid() == 0:
            enter = ["unshare", "--mount"]
            leave = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        else:
            enter = ["unshare", "--map-current-user", "--keep-caps", "--mount"]
            leave = ["setpriv", "--inh-caps=-all", "--ambient-caps=-all"]
        variables = {**self.variables, "PATH": f"{installed}/bin:{self.variables['PATH']}"}
        return output_of(
            *enter, "sh", "-c", hide + 'exec "$@"', "sh", *leave, *command, cwd=self.home, env=variables
        )


@pytest.fixture
def stranger(public, spanish, root, build, unshare):
    home = Path(tempfile.mkdtemp(prefix="José Muñoz, prácticas ", dir=public))
    yield Stranger(home, spanish, [build, root])
    shutil.rmtree(home)
