"""Writes a trace from text, and reads back its calls."""

import json

import pytest

STAR = '[network]\nbandwidth = "100MB/s"\nlatency = "0.5ms"\n'  # 1 MB takes 1 + 10 ms


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
        return name

    return write_file


@pytest.fixture
def calls_of(foresim):
    def read(trace, *options):
        lines = foresim.run("info", "--calls", "--json", trace, *options).stdout.splitlines()
        return [json.loads(line) for line in lines]

    return read


@pytest.fixture
def runtime_ms(foresim, write):
    def simulate(trace, *options, platform=None):
        result = foresim.json("simulate", trace, "--platform", platform or write("star.toml", STAR), *options)
        assert result["unmatched_messages"] == 0
        return round(result["runtime_s"] * 1e3, 6)

    return simulate


@pytest.fixture
def refusal(foresim):
    return lambda trace, *options: foresim.run("info", trace, *options, status=2).stderr


@pytest.fixture(params=["crlf", "byte-order mark", "blank lines", "trailing spaces", "no final newline"])
def as_people_save(request):
    return {
        "crlf": lambda text: text.replace("\n", "\r\n"),
        "byte-order mark": lambda text: "\ufeff" + text,
        "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
        "trailing spaces": lambda text: text.replace("\n", " \t\n"),
        "no final newline": lambda text: text.rstrip("\n"),
    }[request.param]
