"""The programs that growing is judged on: how each is prepared, and its command at a number of ranks."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import programs

LAMMPS = ["lmp", "-screen", "none", "-log", "none", "-in"]
MELT = Path("/usr/share/lammps/examples/melt/in.melt")
CAVITY = Path("/usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity")
CUTS = {8: "2 2 2", 16: "4 2 2", 32: "4 4 2", 128: "8 4 4"}
programs.ENVIRONMENT.update(WM_PROJECT_DIR="/usr/share/openfoam", FOAM_ETC="/usr/share/openfoam/etc")


@dataclass(frozen=True)
class Program:
    command: Callable[[Path, int], list[str]]  # from the folder and the number of ranks
    target: int = 128
    regular_grid: bool = False


def melt(folder: Path, cells: int, steps: int) -> list[str]:
    name = f"melt-{cells}-{steps}.in"
    box = f"0 {cells} 0 {cells} 0 {cells}"
    (folder / name).write_text(MELT.read_text().replace("0 10 0 10 0 10", box).replace("\t250", f"\t{steps}"))
    return [*LAMMPS, name]


def edit(path: Path, **values: str) -> None:
    text = path.read_text()
    for key, value in values.items():
        text = re.sub(rf"^{key}\s.*;", f"{key} {value};", text, flags=re.MULTILINE)
    path.write_text(text)


def cavity(folder: Path, ranks: int) -> list[str]:
    """OpenFOAM's lid-driven cavity in 40 x 40 x 40 cells, for 4 steps."""
    case = folder / f"cavity-{ranks}"
    if not case.exists():
        shutil.copytree(CAVITY, case)
        mesh = case / "system" / "blockMeshDict"
        mesh.write_text(
            mesh.read_text()
            .replace("(20 20 1)", "(40 40 40)")
            .replace(" 0.1)", " 1)")
            .replace("empty", "wall")
        )
        for field, wall in (("U", "noSlip"), ("p", "zeroGradient")):
            path = case / "0" / field
            path.write_text(path.read_text().replace("empty", wall))
        edit(case / "system" / "controlDict", deltaT="0.002", endTime="0.008", writeInterval="100")
        (case / "system" / "decomposeParDict").write_text(
            "FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }\n"
            f"numberOfSubdomains {ranks};\nmethod hierarchical;\ncoeffs {{ n ({CUTS[ranks]}); }}\n"
        )
        programs.run(case, "blockMesh")
        programs.run(case, "decomposePar")
    return ["icoFoam", "-parallel", "-case", case.name]


def fixed(*words: str) -> Callable[[Path, int], list[str]]:
    return lambda _folder, _ranks: list(words)


def shared_out(binary: str, name: str, total_bytes: int, steps: int = 20) -> Callable[[Path, int], list[str]]:
    """The ranks share out a problem's bytes and its work."""
    return lambda _, ranks: [f"./{binary}", name, str(total_bytes // ranks), str(steps), str(12800 // ranks)]


PROGRAMS = {
    "lammps": Program(lambda folder, _: melt(folder, 32, 100), 256),
    "openfoam": Program(cavity),
    "fft": Program(fixed(*programs.PACKAGED["fft"])),
    "laplace": Program(fixed("./laplace", "4096", "40"), 256, True),
    "gradient": Program(shared_out("kernels", "gradient", 1 << 18)),
    "sort": Program(shared_out("kernels", "sort", 1 << 18, 10)),
    "bodies": Program(shared_out("kernels", "bodies", 1 << 22), regular_grid=True),
    "panels": Program(shared_out("kernels", "panels", 1 << 22)),
    "wavefront": Program(shared_out("kernels", "wavefront", 1 << 20), regular_grid=True),
    "scatter": Program(shared_out("kernels", "scatter", 1 << 22)),
    "multigrid": Program(fixed("./kernels", "multigrid", "65536", "20", "100"), regular_grid=True),
    "centres": Program(shared_out("kernels", "centres", 1 << 20)),
    "farm": Program(shared_out("patterns", "farm", 1 << 20)),
    "cube": Program(fixed("./structures", "cube", "524288", "30", "12800"), regular_grid=True),
    "box": Program(fixed("./structures", "box", "524288", "20", "12800"), regular_grid=True),
    "ring": Program(fixed("./structures", "ring", "1048576", "5", "65536"), regular_grid=True),
    "transpose": Program(fixed("./structures", "transpose", "16777216", "5", "51200")),
    "trees": Program(fixed("./structures", "trees", "16384", "20", "12800")),
}


def build(folder: Path) -> None:
    sources = {
        **{name: programs.SOURCES[name] for name in ("laplace", "kernels", "patterns")},
        "structures": [programs.HERE / "driver.c", programs.HERE / "structures.c"],
        "task_pool": [programs.HERE / "task_pool.c"],
    }
    for name, files in sources.items():
        if not (folder / name).exists():
            programs.run(folder, "mpicc.openmpi", "-O2", "-g", "-o", name, *files, "-lm")
