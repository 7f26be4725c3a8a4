"""The workbench's steps, with real compilers and real MPI jobs. viewer/tests/workbench.ts drives its page."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

STUCK = Path(__file__).parent / "programs" / "stuck.c"

SOURCES = {
    "sum.cpp": """#include <mpi.h>
#include <iostream>
int main() {
  int one = 1, sum = 0;
  MPI_Init(nullptr, nullptr);
  MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  std::cout << "sum " + std::to_string(sum) + "\\n";
  MPI_Finalize();
}
""",
    "parts.f90": "module parts\n  integer :: one = 1\nend module\n",
    "sum.f90": """program main
  use mpi
  use parts
  integer :: total, error
  call MPI_Init(error)
  call MPI_Allreduce(one, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  print '(a, i0)', 'sum ', total
  call MPI_Finalize(error)
end program
""",
    "typo.c": "int main(void) {\n  return nothing;\n}\n",
    "header.c": "#include <absent.h>\n",
    "half.c": "int other_half(void);\nint main(void) { return other_half(); }\n",
    "misspelt.c": "#include <mpi.h>\nint main(void) {\n  return MPI_Finalise();\n}\n",
    "misspelt.f90": "program main\n  use mpi\n  call MPI_Finalise(i)\nend program\n",
    "serial.c": "int main(int count, char** words) { return count - 1; }\n",
}


@pytest.fixture(autouse=True)
def sources(view):
    for name, text in SOURCES.items():
        (view.folder / name).write_text(text)


def alive(process):
    status = Path(f"/proc/{process}/stat")
    return status.exists() and status.read_text().rsplit(")", 1)[1].split()[0] != "Z"


def start_hanging(view, mpi):
    step = view.start_run(view.compile("ring.c", mpi=mpi)["product"], "hang")
    report = view.follow(step, until=lambda report: report.get("output", "").count("hangs") == 2)
    return step, re.findall(r"process (\d+)", report["output"])


@pytest.mark.parametrize("files", [["sum.cpp"], ["parts.f90", "sum.f90"]])
def test_other_languages(view, files):
    compiled = view.compile(*files, flags="-DOMPI_SKIP_MPICXX")
    ran = view.run(compiled["product"])
    assert ran["state"] == "done" and ran["output"].count("sum 2") == 2
    assert view.listed(ran["product"])["ranks"] == 2
    assert list(view.folder.glob("*.mod")) == []


def test_the_flags_may_say_where_modules_go(view):
    assert view.compile("parts.f90", "sum.f90", flags="-J .")["state"] == "done"
    assert (view.folder / "parts.mod").exists()


def test_a_binary_is_started_by_its_own_library(view):
    subprocess.run(["mpicc.mpich", "ring.c", "-o", "ring", "-lm"], cwd=view.folder, check=True)
    assert "ring of 2" in view.run("ring")["output"]


def test_the_shown_commands_do_the_same(view, foresim):
    compiled = view.compile("ring.c")
    ran = view.run(compiled["product"], '"it\'s $HOME"')
    simulated = view.simulate(ran["product"], settings=["network.bandwidth=10 Mbit/s"])
    environment = {**os.environ, "PATH": f"{foresim.program.parent}:{os.environ['PATH']}"}

    def redo(step):
        product = view.folder / step["product"]
        before = product.read_bytes()
        product.unlink()
        output = subprocess.check_output(
            step["command"], shell=True, cwd=view.folder, env=environment, text=True
        )
        return product.read_bytes() == before, output

    assert redo(simulated)[0] and redo(compiled)[0]
    assert "argument [it's $HOME]" in redo(ran)[1]


def test_a_second_run_keeps_the_first(view):
    program = view.compile("ring.c")["product"]
    assert [view.run(program)["product"] for _ in range(2)] == [
        "foresim-workbench/ring-np2.fsim",
        "foresim-workbench/ring-np2-2.fsim",
    ]


def test_failures_to_compile_are_explained(view):
    for files, options, explanation in [
        (["typo.c"], {}, "typo.c, line 2"),
        (["misspelt.c"], {}, "line 3, calls MPI_Finalise, which does not exist. Did you mean MPI_Finalize?"),
        (
            ["misspelt.f90"],
            {"flags": "-g"},
            "misspelt.f90, line 3, calls mpi_finalise, which this MPI does not",
        ),
        (["header.c"], {}, "cannot find absent.h"),
        (["half.c"], {}, "Nothing defines other_half"),
        (["ring.c"], {"libraries": ""}, "Add -lm"),
        (["serial.c"], {"libraries": "-labsent"}, "the library -labsent"),
        (["serial.c"], {"flags": "--fast-please"}, "the flag --fast-please"),
        (["serial.c"], {"flags": "-c"}, "No program was made"),
        (["serial.c", "half.c"], {}, "main programs"),
        (["sum.f90"], {}, "The module parts"),
    ]:
        report = view.compile(*files, **options)
        assert report["state"] == "failed" and explanation in report["explanation"], report
        assert "product" not in report


@pytest.mark.parametrize("mpi", ["Open MPI", "MPICH"])
def test_failures_to_run_are_explained(view, mpi):
    program = view.compile("ring.c", mpi=mpi)["product"]
    for how, explanation in [("crash", "crashed"), ("abort", "MPI_Abort"), ("misuse", "MPI_Send was called")]:
        report = view.run(program, how)
        assert report["state"] == "failed" and explanation in report["explanation"], report


def test_an_abort_is_explained_when_mpi_does_not_mention_it(start_view):
    view = start_view("--no-browser", OMPI_MCA_orte_execute_quiet="1")
    report = view.run(view.compile("ring.c", mpi="Open MPI")["product"], "abort")
    assert "MPI_ABORT" not in report["output"] and "MPI_Abort" in report["explanation"], report


def test_a_program_without_mpi_is_explained(view):
    program = view.compile("serial.c")["product"]
    assert "never called MPI_Init" in view.run(program)["explanation"]
    assert "status 1 before it had started MPI" in view.run(program, "x")["explanation"]


def test_wrong_choices_start_nothing(view):
    run = {"program": view.compile("serial.c")["product"], "processes": 2, "arguments": "", "mpi": ""}
    assert "1 to 1024" in view.refusal("run", **{**run, "processes": 0})
    assert "1 to 1024" in view.refusal("run", **{**run, "processes": 2**32 + 1})
    assert "do not close" in view.refusal("run", **{**run, "arguments": "it's"})
    assert "not executable" in view.refusal("run", **{**run, "program": "ring.c"})


def test_long_output_keeps_its_beginning_and_its_end(view):
    output = view.run(view.compile("ring.c")["product"], "chatter")["output"]
    assert len(output) < 100_000
    assert "line 0\n" in output and "left out]" in output and "line 199999\n" in output


@pytest.mark.parametrize("mpi", ["Open MPI", "MPICH"])
def test_cancel_ends_every_rank_and_keeps_the_recording(view, mpi):
    step, ranks = start_hanging(view, mpi)
    assert "another step" in view.refusal("start", steps=[])
    view.ask("cancel")
    report = view.follow(step)
    assert report["state"] == "cancelled" and not any(map(alive, ranks))
    assert view.listed(report["product"])["ranks"] == 2


@pytest.mark.parametrize("mpi", ["Open MPI", "MPICH"])
def test_a_hanging_job_tells_who_waits_for_whom(view, mpi):
    shutil.copy(STUCK, view.folder)
    step = view.start_run(view.compile("stuck.c", flags="-g", mpi=mpi)["product"], "ring")
    stall = view.follow(step, until=lambda report: report.get("stall", {}).get("deadlock"))["stall"]
    line = STUCK.read_text().split("// ring")[0].count("\n") + 1
    for rank, place in enumerate(stall["places"]):
        assert re.fullmatch(
            rf"rank {rank}: in MPI_Recv .*stuck.c:{line}\), waiting for rank {1 - rank} to send", place
        )
    assert len(stall["places"]) == 2
    view.ask("cancel")
    assert "in a deadlock" in view.follow(step)["earlyEnd"]


def test_the_simulation_of_an_aborted_run_is_not_done(view):
    aborted = view.run(view.compile("ring.c")["product"], "abort")
    simulated = view.simulate(aborted["product"])
    assert simulated["state"] == "endedEarly" and "rank 1: in MPI_Abort" in simulated["earlyEnd"]
    assert not view.listed(simulated["product"])["complete"]


def test_steps_follow_each_other_with_no_page_open(view):
    steps = [
        {"slot": "compile", "sources": ["ring.c"], "flags": "", "libraries": "-lm", "mpi": ""},
        {"slot": "run", "program": "", "processes": 2, "arguments": "", "mpi": ""},
        {"slot": "0", "trace": "", "base": "absent.toml", "settings": [], "name": "a"},
        {"slot": "1", "trace": "", "base": "ideal", "settings": [], "name": "b"},
    ]
    view.ask("start", steps=[{**step, "request": ""} for step in steps])
    deadline = time.monotonic() + 120
    while not (view.folder / "foresim-workbench" / "ring-np2-on-b.fsim").exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert [view.follow(slot)["state"] for slot in ["0", "1"]] == ["refused", "done"]
    os.utime(view.folder / "ring.c", (0, 0))
    assert [view.follow(slot)["changed"] for slot in ["compile", "run", "1"]] == [["ring.c"]] * 3


def test_the_list_of_runs_outlasts_the_server(view, start_view, foresim):
    def listed(server):
        return [(run["label"], run["shown"]) for run in server.ask("state")["runs"]]

    foresim.run("generate", "halo2d", "--ranks", 4, "-o", view.folder / "halo.fsim")
    view.ask("open", path="halo.fsim")
    assert not (view.folder / "foresim-workbench").exists()
    for name in "abc":
        view.simulate("halo.fsim", "ethernet-1g", ["nodes.cores=2"], name)
    _, a, b, c = view.ask("state")["runs"]
    view.ask("show", id=a["id"], shown=False)
    view.ask("remove", id=b["id"])
    view.ask("choose", choices="kept", forget=[])
    second = start_view("--no-browser")
    assert listed(second) == [("halo", True), ("halo-on-a", False), ("halo-on-c", True)]
    assert second.ask("state")["choices"] == "kept" and (view.folder / b["path"]).exists()
    assert second.listed(c["path"])["platform"] == "ethernet-1g with nodes.cores=2"

    # Neither of two servers drops what the other has made.
    second.simulate("halo.fsim", name="d")
    view.simulate("halo.fsim", name="e")
    (view.folder / a["path"]).unlink()
    assert sorted(listed(start_view("--no-browser", c["path"]))) == [
        ("halo", False),
        ("halo-on-c", True),
        ("halo-on-d", False),
        ("halo-on-e", False),
    ]


def test_ctrl_c_ends_a_running_job(view):
    _, ranks = start_hanging(view, "Open MPI")
    assert view.stop() == 0 and not any(map(alive, ranks))


@pytest.mark.parametrize(
    "base, settings",
    [
        (
            "raspberry-pi",
            ["nodes.groups.0.count=1", "nodes.groups.0.speed=0.1", "mpi.algorithms.allreduce=ring"],
        ),
        ("large-fat-tree", ["network.topology=torus", "network.dims=4x4", "nodes.count=16", "seed=7"]),
        ("large-fat-tree", ["network.taper=unset", "network.dims=unset", "nodes.count=unset"]),
        ("ethernet-1g", ["placement.map=map.txt", "nodes.count=4", "nodes.cores=4"]),
    ],
)
def test_a_saved_platform_predicts_as_the_form_does(view, foresim, base, settings):
    (view.folder / "map.txt").write_text("0\n1\n2\n3\n" * 4)
    foresim.run("generate", "halo2d", "--ranks", 16, "-o", view.folder / "halo.fsim")
    form = {"base": base, "settings": settings, "name": "lab"}
    simulated = view.simulate("halo.fsim", **form)
    saved = view.ask("save", **form)["path"]
    predicted = foresim.json("simulate", "work/halo.fsim", "--platform", f"work/{saved}")
    assert view.listed(simulated["product"])["runtime"] == round(predicted["runtime_s"] * 1e12)
