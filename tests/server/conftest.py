"""A running `foresim view`, in a folder that has a neighbour which it must not read."""

import http.client
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest


class View:
    def __init__(self, program, folder, arguments, environment):
        self.folder = folder
        self.process = subprocess.Popen(
            [program, "view", *arguments],
            cwd=folder,
            env={**os.environ, **environment},
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address = self.process.stdout.readline().strip()
        self.port = urlsplit(self.address).port
        self.token = urlsplit(self.address).path.strip("/")

    def request(self, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        headers = {"Content-Type": "application/json", **headers}
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        response.text = response.read().decode(errors="replace")
        connection.close()
        return response

    def post(self, route, request, **headers):
        return self.request(f"/{self.token}/api/workbench/{route}", json.dumps(request), **headers)

    def ask(self, route, **request):
        response = self.post(route, request)
        assert response.status == 200, response.text
        return json.loads(response.text)

    def start(self, kind, **request):
        """Starts a step, and gives its slot."""
        self.ask("start", steps=[{"slot": kind, "request": json.dumps(request), **request}])
        return kind

    def refusal(self, route, **request):
        if route in ["compile", "run", "simulate"]:
            report = self.follow(self.start(route, **request))
            assert report["state"] == "refused" and not report["command"], report
            return report["explanation"]
        response = self.post(route, request)
        assert response.status == 400, response.text
        return response.text

    def follow(self, slot, until=lambda report: report["state"] != "running"):
        deadline = time.monotonic() + 120
        while not until(report := self.ask("state")["steps"][slot]):
            assert time.monotonic() < deadline and report["state"] == "running", report
            time.sleep(0.05)
        return report

    def listed(self, path):
        return next(run for run in self.ask("state")["runs"] if run["path"] == path)

    def compile(self, *sources, flags="-O1", libraries="-lm", mpi=""):
        return self.follow(self.start("compile", sources=sources, flags=flags, libraries=libraries, mpi=mpi))

    def start_run(self, program, arguments="", processes=2):
        return self.start("run", program=program, processes=processes, arguments=arguments, mpi="")

    def run(self, program, arguments=""):
        return self.follow(self.start_run(program, arguments))

    def simulate(self, trace, base="ideal", settings=(), name="a"):
        return self.follow(self.start("simulate", trace=trace, base=base, settings=settings, name=name))

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(60)


@pytest.fixture
def start_view(foresim, tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    shutil.copy(Path(__file__).parent / "programs" / "ring.c", folder)
    started = []

    def start(*arguments, **environment):
        started.append(View(foresim.program, folder, arguments, environment))
        return started[-1]

    yield start
    for view in started:
        view.stop()


@pytest.fixture
def view(start_view):
    return start_view("--no-browser")
