"""--help, the manual page and the shells' completion say the same, for every command."""

import os
import pty
import re
import select
import shlex
import subprocess

import pytest


@pytest.fixture
def helps(foresim):
    names = re.findall(r"^  ([a-z]+)  ", foresim.run("--help").stdout, re.M)
    assert {"predict", "doctor", "view"} <= set(names)
    return {name: foresim.run(name, "--help").stdout for name in names}


def options_in(help_text):
    return set(re.findall(r"^  (?:-\w,)?(?:--[\w-]+,)?(--[\w-]+)", help_text, re.M))


def test_each_command_has_an_example_that_it_can_parse(foresim, helps):
    for name, text in helps.items():
        program, command, *arguments = shlex.split(text.split("Example:")[1].strip().splitlines()[0])
        assert (program, command) == ("foresim", name)
        ours = arguments[: arguments.index("--")] if "--" in arguments else arguments
        assert {word for word in ours if word.startswith("--")} <= options_in(text), name


def test_the_manual_page_and_completion_have_every_option(foresim, helps, prefix):
    command = ["man", "--warnings=w", "-M", prefix / "share" / "man", "foresim"]
    shown = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "MANWIDTH": "400"})
    assert shown.stderr == ""
    sections = dict(re.findall(r"^   ([a-z]+)\n(.*?)(?=^ {0,3}\S)", shown.stdout, re.M | re.S))
    assert sections.keys() == helps.keys()
    for name, text in helps.items():
        assert options_in(text) - {"--help"} <= set(re.findall(r"--[\w-]+", sections[name])), name
        assert text.split("Example:")[1].strip().splitlines()[0] in sections[name]
        offered = foresim.run("--complete", name, "--").stdout.splitlines()[1:]
        assert {line.split("\t")[0] for line in offered} - {"--"} == options_in(text), name


SHELLS = {
    "bash": (["bash", "--norc"], "source /usr/share/bash-completion/bash_completion"),
    "zsh": (["zsh", "-f"], 'fpath+=("$XDG_DATA_DIRS/zsh/site-functions"); autoload compinit; compinit -u -D'),
}

COMPLETIONS = {
    "simu\t": "simulate",
    "simulate --plat\t": "simulate|--platform",
    "simulate -p infiniband-h\t": "simulate|-p|infiniband-hdr",
    "simulate --platform=rasp\t": "simulate|--platform=raspberry-pi",
    "simulate -p mi\t": "simulate|-p|mi clúster.toml",
    "simulate --set a=b --exact ru\t": "simulate|--set|a=b|--exact|run.fsim",
    "simulate --repeat ru\t": "simulate|--repeat|ru",
    "generate pipe\t": "generate|pipeline",
    "platforms ide\t": "platforms|ideal",
    "record -- localede\t": "record|--|localedef",
}


def read_until(terminal, pattern):
    seen = ""
    while not (found := re.search(pattern, seen)):
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096).decode(errors="replace")
    return found


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_real_shell(shell, prefix, tmp_path):
    for name in "run.fsim", "mi clúster.toml":
        (tmp_path / name).touch()
    command, setup = SHELLS[shell]
    variables = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "XDG_DATA_DIRS": f"{prefix}/share", "PS1": "ready>"}
    variables.update(HOME=str(tmp_path), LANG="C.UTF-8", TERM="xterm")
    terminal, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(["setsid", "--ctty", *command], cwd=tmp_path, env=variables, **streams) as process:
        try:
            read_until(terminal, "ready>")
            os.write(terminal, f'{setup}; show() {{ shift; local IFS="|"; echo "<$*>"; }}\n'.encode())
            read_until(terminal, r"\n[^\n]*ready>")
            for typed, expected in COMPLETIONS.items():
                # Ctrl-A goes to the start of the line, so that the words are shown and not run.
                os.write(terminal, f"foresim {typed}\x01show \n".encode())
                assert read_until(terminal, r"(?s)<([^$]*?)>\r\n.*ready>")[1] == expected
        finally:
            process.kill()
