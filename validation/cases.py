"""The cases that predictions are judged by. Each was fixed before its error was measured."""

from dataclasses import dataclass

KIB = 1024


@dataclass(frozen=True)
class Case:
    group: str  # "large" messages, "small" ones (under 8 KiB), or "mixed" with 30% to 70% computing
    program: str
    ranks: int
    mbit: int
    arguments: tuple[int, ...] = ()
    trunk: bool = False  # two switches, joined by one link of the same rate

    @property
    def network(self) -> str:
        return f"{self.mbit}M" + ("-trunk" if self.trunk else "")

    @property
    def name(self) -> str:
        return "-".join(map(str, [self.program, self.ranks, self.network, *self.arguments[:1]]))


# A pattern's arguments are bytes, iterations and work; the Laplace solver's, points a side and iterations;
# the image filter's, its radius.
CASES = [
    Case("large", "farm", 4, 100, (256 * KIB, 12, 0)),
    Case("large", "farm", 8, 50, (48 * KIB, 14, 0)),
    Case("large", "halo", 4, 100, (128 * KIB, 16, 0)),
    Case("large", "halo", 8, 50, (32 * KIB, 40, 0)),
    Case("large", "halo", 8, 100, (32 * KIB, 60, 0), trunk=True),
    Case("large", "alltoall", 4, 100, (256 * KIB, 12, 0)),
    Case("large", "alltoall", 8, 50, (32 * KIB, 25, 0)),
    Case("large", "alltoall", 4, 100, (48 * KIB, 60, 0), trunk=True),
    Case("large", "allreduce", 4, 100, (1024 * KIB, 6, 0)),
    Case("large", "allreduce", 8, 50, (512 * KIB, 5, 0)),
    Case("large", "allreduce", 2, 1000, (4096 * KIB, 16, 0)),
    Case("large", "broadcast", 4, 100, (1024 * KIB, 4, 0)),
    Case("large", "broadcast", 8, 10, (32 * KIB, 6, 0)),
    Case("large", "broadcast", 4, 1000, (512 * KIB, 70, 0)),
    Case("large", "pipeline", 4, 100, (256 * KIB, 45, 0)),
    Case("large", "exchange", 2, 100, (1024 * KIB, 7, 0)),
    Case("large", "exchange", 4, 50, (48 * KIB, 110, 0)),
    Case("large", "exchange", 2, 10, (200 * KIB, 4, 0)),
    Case("large", "image-filter", 4, 10, (2,)),
    Case("large", "image-filter", 8, 50, (1,)),
    Case("large", "lammps", 2, 100),
    Case("large", "lammps", 4, 100),
    Case("large", "lammps", 8, 100, trunk=True),
    Case("large", "fft", 4, 100),
    Case("small", "halo", 4, 10, (KIB, 270, 0)),
    Case("small", "halo", 8, 50, (4 * KIB, 300, 0)),
    Case("small", "halo", 2, 1000, (512, 15000, 0)),
    Case("small", "alltoall", 4, 10, (256, 1100, 0)),
    Case("small", "alltoall", 8, 50, (2 * KIB, 350, 0)),
    Case("small", "allreduce", 4, 100, (4 * KIB, 1200, 0)),
    Case("small", "allreduce", 2, 1000, (8, 40000, 0)),
    Case("small", "farm", 4, 10, (2 * KIB, 200, 0)),
    Case("small", "pipeline", 4, 100, (KIB, 10000, 0)),
    Case("small", "exchange", 2, 100, (6 * KIB, 1800, 0)),
    Case("small", "laplace", 4, 10, (128, 450)),
    Case("small", "laplace", 8, 100, (256, 800), trunk=True),
    Case("mixed", "farm", 2, 100, (128 * KIB, 18, 20000)),
    Case("mixed", "halo", 2, 100, (32 * KIB, 90, 2500)),
    Case("mixed", "halo", 2, 1000, (96 * KIB, 220, 1000)),
    Case("mixed", "alltoall", 2, 50, (96 * KIB, 22, 10000)),
    Case("mixed", "allreduce", 2, 100, (256 * KIB, 16, 14000)),
    Case("mixed", "broadcast", 2, 50, (128 * KIB, 28, 6000)),
    Case("mixed", "pipeline", 2, 1000, (256 * KIB, 350, 600)),
    Case("mixed", "exchange", 2, 10, (6 * KIB, 150, 1300)),
    Case("mixed", "overlap", 2, 100, (512 * KIB, 9, 20000)),
    Case("mixed", "laplace", 2, 50, (1500, 220)),
    Case("mixed", "image-filter", 2, 100, (4,)),
    Case("mixed", "lammps", 2, 1000),
    # Textbook kernels, fixed later than the cases above.
    Case("large", "gradient", 4, 100, (96 * KIB, 20, 0)),
    Case("large", "gradient", 8, 50, (12 * KIB, 40, 0)),
    Case("large", "sort", 4, 100, (192 * KIB, 16, 0)),
    Case("large", "sort", 8, 100, (40 * KIB, 16, 0), trunk=True),
    Case("large", "bodies", 4, 100, (160 * KIB, 40, 0)),
    Case("large", "panels", 8, 100, (200 * KIB, 14, 0)),
    Case("large", "panels", 4, 50, (40 * KIB, 50, 0)),
    Case("large", "wavefront", 8, 50, (20 * KIB, 30, 0)),
    Case("large", "scatter", 8, 100, (80 * KIB, 7, 0)),
    Case("large", "multigrid", 4, 100, (256 * KIB, 10, 0)),
    Case("large", "centres", 4, 100, (400 * KIB, 5, 0)),
    Case("small", "sort", 4, 10, (3 * KIB, 110, 0)),
    Case("small", "wavefront", 4, 100, (2 * KIB, 2000, 0)),
    Case("small", "scatter", 4, 50, (4 * KIB, 220, 0)),
    Case("small", "centres", 8, 100, (6 * KIB, 200, 0)),
    Case("small", "multigrid", 8, 50, (4 * KIB, 300, 0)),
    Case("mixed", "gradient", 2, 100, (48 * KIB, 90, 2000)),
    Case("mixed", "sort", 2, 50, (128 * KIB, 24, 8000)),
    Case("mixed", "bodies", 2, 1000, (512 * KIB, 60, 3000)),
    Case("mixed", "multigrid", 2, 100, (32 * KIB, 60, 3000)),
]
