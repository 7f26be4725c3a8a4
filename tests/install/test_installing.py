"""Each way to install ends in the main job, away from the checkout."""

import json
import os
import re
import shutil
import stat
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("promedio.c")
PLATFORM = '[network]\nbandwidth = "1.5 kB/s"  # muy lenta\nlatency = "0.25 s"\n'


def check_main_job(stranger, installed, library):
    def run(*command):
        return stranger.run(*command, installed=installed)

    shutil.copy(SOURCE, stranger.home / "cálculo 1.c")
    (stranger.home / "mi clúster.toml").write_text(PLATFORM)
    run(f"mpicc.{library}", "-g", f"-I{installed}/include", "cálculo 1.c", "-o", "calculo")
    (stranger.home / "calculo").rename(stranger.home / "cálculo 1")
    platforms = ["-p", "ethernet-1g", "-p", "mi clúster.toml"]
    job = [f"mpirun.{library}", "-np", 2, "./cálculo 1", "media año.txt"]
    runs = json.loads(run("foresim", "predict", "--json", *platforms, "-o", "día 1", "--", *job))["runs"]

    assert [item["platform"] for item in runs] == ["recorded", "ethernet-1g", "mi clúster"]
    # An exchange and a reduction, each of two links of 0.25 s and 4 bytes at 1.5 kB/s; the rest is work.
    assert 2 * (0.5 + 4 / 1500) <= runs[2]["runtime_s"] <= 2 * (0.5 + 4 / 1500) + runs[0]["runtime_s"]
    assert (stranger.home / "media año.txt").read_text() == "0,5\n"
    report = stranger.home / "día 1" / "report.html"
    assert report.stat().st_uid != 0 and report.stat().st_size > 100_000
    calls = run("foresim", "info", "--calls", "--json", "día 1/mi clúster.fsim")
    assert all(name in calls for name in ["difusión", "cálculo 1.c", "media año.txt"])
    script = (
        'import foresim; print(foresim.info("día 1/mi clúster.fsim").runtime_s, foresim.command.program())'
    )
    printed = run("env", f"PYTHONPATH={installed}/lib/python3/dist-packages", "python3", "-Bc", script)
    assert printed == f"{runs[2]['runtime_s']} {installed}/bin/foresim\n"


@pytest.mark.parametrize("library", ["openmpi", "mpich"])
def test_a_moved_installation_serves_a_stranger(stranger, prefix, library):
    check_main_job(stranger, prefix, library)


def test_the_doctor_finds_the_installation_well_through_a_link(stranger, prefix):
    (stranger.home / "bin").mkdir()
    (stranger.home / "bin" / "foresim").symlink_to(prefix / "bin" / "foresim")
    checks = json.loads(stranger.run("foresim", "doctor", "--json", installed=stranger.home))["checks"]
    found = {check["subject"]: check["found"] for check in checks if check["health"] == "ok"}
    recorder = f"{prefix}/lib/foresim/libforesim_record.so"
    assert found["Recorder"] == f"{recorder}, for Open MPI, MPICH and the standard ABI"
    for library in "Open MPI", "MPICH":
        assert f"recorded a job of 2 ranks with {library}" in found[library]


def test_the_installed_presets_are_those_of_the_program(foresim, prefix):
    names = {preset["name"] for preset in foresim.json("platforms")["platforms"]}
    assert {file.stem for file in (prefix / "share/foresim/platforms").iterdir()} == names


def test_the_package_does_the_main_job_and_names_what_it_needs(stranger, build, output_of):
    output_of("cpack", "--config", build / "CPackConfig.cmake", "-B", stranger.home / "package", umask=0o077)
    [package] = (stranger.home / "package").glob("foresim_*.deb")
    output_of("dpkg-deb", "--extract", package, stranger.home / "system")
    installed = stranger.home / "system" / "usr"
    check_main_job(stranger, installed, "openmpi")
    assert all(path.stat().st_mode & stat.S_IROTH for path in installed.rglob("*"))
    version = output_of("dpkg-deb", "--field", package, "Version")
    assert output_of(installed / "bin" / "foresim", "--version") == f"foresim {version}"

    needed = set()
    for binary in installed / "bin" / "foresim", *(installed / "lib" / "foresim").glob("*[-_]*"):
        needed |= set(re.findall(r"NEEDED\s+(\S+)", output_of("objdump", "-p", binary)))
    depends = [item.split()[0] for item in output_of("dpkg-deb", "--field", package, "Depends").split(",")]
    provided = {name: set(map(os.path.basename, output_of("dpkg", "-L", name).split())) for name in depends}
    assert needed <= set().union(*provided.values())
    assert all(needed & files for files in provided.values())


@pytest.fixture
def clone(root, tmp_path, output_of):
    if not (root / ".git").exists():
        pytest.skip("this is not a git checkout")
    output_of("git", "clone", "--depth", 1, root.as_uri(), tmp_path / "código fuente")
    return tmp_path / "código fuente"


def test_a_clone_holds_all_that_the_build_reads(clone, output_of):
    """Ninja plans the whole build, and so finds a missing input without the minutes of building."""
    output_of(
        "cmake", "--preset", "release", "-DFORESIM_TESTS=OFF", "-DCMAKE_SUPPRESS_REGENERATION=ON", cwd=clone
    )
    plan = output_of("ninja", "-n", "install", cwd=clone / "build")
    assert "Linking CXX executable bin/foresim" in plan and "Install the project" in plan


def test_the_recorder_of_a_clone_builds_with_a_compiler_and_a_module(
    clone, foresim, build, tmp_path, output_of
):
    module = tmp_path / "module"
    (module / "bin").mkdir(parents=True)
    (module / "include").symlink_to(output_of("mpicc.openmpi", "--showme:incdirs").split()[0])
    for tool in "mpicc", "cmake", "make", "c++", "as", "ld", "uname":
        (module / "bin" / tool).symlink_to(shutil.which(tool))
    cluster = {"env": {"PATH": str(module / "bin")}, "cwd": clone}
    output_of(
        "cmake", "-S", "src/record", "-B", "alone", "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON", **cluster
    )
    output_of("cmake", "--build", "alone", "--parallel", 2, **cluster)
    output_of("cmake", "--install", "alone", "--prefix", tmp_path / "recorder", **cluster)
    headers = "".join(file.read_text() for file in (clone / "alone").rglob("*.o.d"))
    assert "/mpi.h" in headers and not re.search(r"/(fmt|absl|nlohmann)/|zstd|xxhash", headers)
    shutil.rmtree(clone)

    recorder = tmp_path / "recorder/lib/foresim/libforesim_record.so"
    recording = {**os.environ, "LD_PRELOAD": str(recorder), "FORESIM_PARTS": str(tmp_path / "parts")}
    output_of("mpirun.openmpi", "-np", 2, build / "examples/laplace/laplace", 64, 20, env=recording)
    assert foresim.json("merge", "parts")["messages"] == 40

    (tmp_path / "recorder/bin").mkdir()
    foresim.program = shutil.copy(foresim.program, tmp_path / "recorder/bin")
    checks = {check["subject"]: check for check in foresim.json("doctor", status=1)["checks"]}
    assert checks["Recorder"]["found"].endswith(", for Open MPI and the standard ABI")
    assert checks["MPICH"]["health"] == "problem" and "libmpich-dev" in checks["MPICH"]["mend"]
