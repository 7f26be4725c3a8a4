"""The server runs programs on machines that others share."""

import json
import os
import re
import stat
import time
from pathlib import Path

import pytest

PATHS = ["", "viewer.js", "viewer.css", "api/query/runs", "api/workbench/setup"]


def test_listens_on_loopback_only(view):
    rows = [
        row.split() for table in Path("/proc/net").glob("tcp*") for row in table.read_text().splitlines()[1:]
    ]
    listening = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{view.port:04X}")]
    assert listening == [f"0100007F:{view.port:04X}"]


def test_every_start_has_another_long_token(start_view):
    first, second = start_view("--no-browser"), start_view("--no-browser")
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", first.address)
    assert first.request(f"/{first.token}/").status == 200
    assert first.request(f"/{second.token}/").status == 403


def test_nothing_is_served_without_the_token(view):
    for start in ["", "/", f"/{view.token[:-1]}", f"/{view.token}0", "/" + "0" * 32, f"/x/{view.token}"]:
        for path in PATHS:
            for body in [None, "{}"]:
                response = view.request(f"{start}/{path}", body)
                assert response.status == 403 and view.token not in response.text + str(response.headers)


def test_the_token_goes_into_no_cookie_and_no_foreign_referrer(view):
    page = view.request(f"/{view.token}/")
    assert page.getheader("Set-Cookie") is None
    assert page.getheader("Referrer-Policy") == "same-origin"
    assert "frame-ancestors 'none'" in page.getheader("Content-Security-Policy")
    assert view.request(f"/{view.token}").getheader("Location") == f"/{view.token}/"


def test_foreign_hosts_are_refused(view):
    for host in [
        "site.example",
        f"site.example:{view.port}",
        "localhost.site.example",
        "127.0.0.1.example:80",
        "localhost:80@site.example",
        "127.0.0.10",
    ]:
        assert view.request(f"/{view.token}/", Host=host).status == 403, host


def test_foreign_origins_are_refused(view):
    for origin in ["http://site.example", "null", f"http://127.0.0.1:{view.port + 1}", "http://127.0.0.1"]:
        assert view.post("setup", {}, Origin=origin).status == 403, origin
        assert view.request(f"/{view.token}/", Origin=origin).status == 403, origin


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1:9000", "[::1]:9000", "localhost"])
def test_a_tunnel_may_change_the_port(view, host):
    assert view.post("setup", {}, Host=host, Origin=f"http://{host}").status == 200


def test_no_route_gives_out_a_file(view):
    for path in ["ring.c", "../work/ring.c", "%2e%2e/work/ring.c", f"/{view.folder}/ring.c"]:
        assert view.request(f"/{view.token}/{path}").status == 404


def test_the_workbench_reads_nothing_outside_its_folder(view, foresim, tmp_path):
    outside = tmp_path / "work-private"
    outside.mkdir()
    for name in ["secret.c", "secret.toml", "secret", "map.txt"]:
        (outside / name).write_text("classified\n")
    (outside / "secret").chmod(0o755)
    foresim.run("generate", "halo2d", "--ranks", 4, "-o", outside / "secret.fsim")
    foresim.run("generate", "halo2d", "--ranks", 4, "-o", view.folder / "own.fsim")
    (view.folder / "door").symlink_to(outside)
    for file in outside.iterdir():
        (view.folder / file.name).symlink_to(file)
    (view.folder / "mapped.toml").write_text('[placement]\nmap = "../work-private/map.txt"\n')
    (view.folder / "alias.c").symlink_to("ring.c")

    assert [entry["name"] for entry in view.ask("files", path=".")] == [
        "alias.c",
        "mapped.toml",
        "own.fsim",
        "ring.c",
    ]
    simulation = {"trace": "own.fsim", "base": "ideal", "settings": [], "name": "x"}
    refusals = [view.refusal("files", path=path) for path in ["..", "/", "door", "door/..", str(outside)]]
    refusals.append(view.refusal("simulate", **{**simulation, "base": "mapped.toml"}))
    for way in ["", "door/", "../work-private/", f"{outside}/", "door/../work-private/"]:
        mapped = {**simulation, "settings": [f"placement.map={way}map.txt"]}
        refusals += [
            view.refusal("compile", sources=[f"{way}secret.c"], flags="", libraries="", mpi=""),
            view.refusal("run", program=f"{way}secret", processes=1, arguments="", mpi=""),
            view.refusal("open", path=f"{way}secret.fsim"),
            view.refusal("simulate", **{**simulation, "trace": f"{way}secret.fsim"}),
            view.refusal("simulate", **{**simulation, "base": f"{way}secret.toml"}),
            view.refusal("simulate", **mapped),
            view.refusal("save", **mapped),
            view.ask("platform", **mapped, ranks=4)["fault"],
            view.ask("platform", base=f"{way}secret.toml", settings=[], ranks=4)["fault"],
        ]
    assert all("no such file below" in text for text in refusals), refusals


def test_the_workbench_writes_nothing_outside_its_folder(view, tmp_path):
    assert view.ask("save", base="ideal", settings=[], name="../../up")["path"] == "foresim-workbench/up.toml"
    (view.folder / "foresim-workbench" / "lab.toml").symlink_to(tmp_path / "planted.toml")
    assert view.ask("save", base="ideal", settings=[], name="lab")["path"] == "foresim-workbench/lab-2.toml"
    (view.folder / "foresim-workbench").rename(view.folder / "old")
    (view.folder / "foresim-workbench").symlink_to(tmp_path)
    assert "leads outside" in view.refusal("save", base="ideal", settings=[], name="lab")
    assert os.listdir(tmp_path) == ["work"]


def test_a_kept_list_leads_to_nothing_outside_the_folder(start_view, foresim, tmp_path):
    foresim.run("generate", "halo2d", "--ranks", 4, "-o", "secret.fsim")
    products = tmp_path / "work" / "foresim-workbench"
    products.mkdir()
    foresim.run("generate", "halo2d", "--ranks", 4, "-o", products / "own.fsim")
    paths = ["../secret.fsim", str(tmp_path / "secret.fsim"), "ring.c", "foresim-workbench/own.fsim"]
    runs = [{"path": path, "shown": True} for path in paths]
    (products / ".runs.json").write_text(json.dumps({"choices": "", "runs": runs}))
    assert [run["label"] for run in start_view("--no-browser").ask("state")["runs"]] == ["own"]
    for damaged in ["{", "[]", '{"choices": "", "runs": [7]}', "[" * 100000]:
        (products / ".runs.json").write_text(damaged)
        assert start_view("--no-browser").ask("state")["runs"] == []


@pytest.mark.parametrize("mpi", ["Open MPI", "MPICH"])
def test_no_shell_reads_names_flags_or_arguments(view, mpi):
    name = "-a $(touch made) `touch made`;'.c"
    (view.folder / "ring.c").rename(view.folder / name)
    program = view.compile(name, flags="'-DX=$(touch made)' -DY=;", mpi=mpi)["product"]
    ran = view.run(program, r"""$HOME * > made ; "two words" it\'s '' $(touch made)""")
    assert re.findall(r"argument \[(.*)\]", ran["output"]) == [
        "$HOME",
        "*",
        ">",
        "made",
        ";",
        "two words",
        "it's",
        "",
        "$(touch",
        "made)",
    ]
    assert not (view.folder / "made").exists()


def test_the_browser_is_opened_without_the_token_on_a_command_line(start_view, tmp_path):
    opener = tmp_path / "xdg-open"
    opener.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/draft && mv {tmp_path}/draft {tmp_path}/opened\n')
    opener.chmod(0o755)
    view = start_view(PATH=f"{tmp_path}:{os.environ['PATH']}")
    deadline = time.monotonic() + 30
    while not (tmp_path / "opened").exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    page = Path((tmp_path / "opened").read_text().strip())
    assert view.token not in str(page) and view.address in page.read_text()
    assert stat.S_IMODE(page.parent.stat().st_mode) == 0o700
    assert view.stop() == 0 and not page.parent.exists()


def test_malformed_requests_leave_the_server_up(view):
    route = f"/{view.token}/api/workbench"
    for body in ["", "{", "[]", '{"path": 7}', '{"path": "a\\u0000b"}', "[" * 100000]:
        assert view.request(f"{route}/files", body).status == 400
    assert "no longer in the list" in view.refusal("remove", id=5)
    assert "malformed" in view.refusal("start", steps=[{"slot": "run"}])
    assert view.request(f"{route}/setup").status == 405
    assert view.request(f"/{view.token}/api/query/nothing").status == 400
    assert view.ask("setup")["folder"] == str(view.folder)


def test_a_port_in_use_or_a_bad_trace_is_refused(view, foresim):
    assert "in use" in foresim.run("view", "--no-browser", "--port", view.port, status=2).stderr
    assert "65535" in foresim.run("view", "--no-browser", "--port", 70000, status=2).stderr
    assert "absent.fsim" in foresim.run("view", "--no-browser", "absent.fsim", status=2).stderr


def test_a_given_trace_is_served_from_anywhere(start_view, foresim, tmp_path):
    foresim.run("generate", "halo2d", "--ranks", 4, "-o", "given.fsim")
    view = start_view("--no-browser", tmp_path / "given.fsim")
    assert '"given"' in view.request(f"/{view.token}/api/query/runs").text
