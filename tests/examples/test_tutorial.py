import re
import subprocess


def test_the_tutorials_commands_run(root, tmp_path, users_environment):
    blocks = re.findall(r"```sh\n(.*?)```", (root / "docs" / "tutorial.md").read_text(), re.DOTALL)
    (tmp_path / "examples").symlink_to(root / "examples")
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", "".join(blocks)],
        cwd=tmp_path,
        env=users_environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    assert "laplace.c:" in done.stdout, "the analysis names no line"
    for name in ("report.html", "foresim-sweep/results.csv", "study/report.html", "slow.csv", "slow.otf2"):
        assert (tmp_path / "out" / "tutorial" / name).stat().st_size > 0
