"""The benchmark's workloads as SimGrid traces, and its three networks as SimGrid platforms.

The rank count is a power of four. Hosts do 1 Gflop/s; links carry 1 GB/s. The fat tree has two levels,
tapered 2:1.
"""

import math
import random
from collections.abc import Iterator
from pathlib import Path

Actions = list[list[str]]
HALO_BYTES = 8192


def halo(ranks: Actions, rng: random.Random) -> None:
    """A periodic 2D stencil: 1 ms of work, four neighbours, a one-number allreduce."""
    side = math.isqrt(len(ranks))
    for rank, actions in enumerate(ranks):
        y, x = divmod(rank, side)
        steps = ((1, 0), (-1, 0), (0, 1), (0, -1))
        peers = [(y + dy) % side * side + (x + dx) % side for dx, dy in steps]
        actions.append(f"compute {int(1e6 * rng.uniform(0.95, 1.05))}")
        actions += [f"irecv {peer} {tag ^ 1} {HALO_BYTES} 6" for tag, peer in enumerate(peers)]
        actions += [f"isend {peer} {tag} {HALO_BYTES} 6" for tag, peer in enumerate(peers)]
        actions += ["waitall", "allreduce 1 0 0"]


def alltoall(ranks: Actions, rng: random.Random) -> None:
    for actions in ranks:
        actions.append("alltoall 4096 4096 6")


def farm(ranks: Actions, rng: random.Random) -> None:
    workers = range(1, len(ranks))
    ranks[0] += [f"send {w} 1 4096 6" for w in workers] + [f"recv {w} 2 1024 6" for w in workers]
    for w in workers:
        ranks[w] += ["recv 0 1 4096 6", f"compute {int(1e7 * rng.uniform(0.5, 1.5))}", "send 0 2 1024 6"]


def pairs(ranks: Actions, rng: random.Random) -> None:
    """Random pairs swap about 1 MB; sizes differ so that flows do not finish together."""
    order = rng.sample(range(len(ranks)), len(ranks))
    for a, b in zip(order[::2], order[1::2]):
        size = int(1e6 * rng.uniform(0.5, 1.5))
        for me, peer in ((a, b), (b, a)):
            ranks[me] += [f"irecv {peer} 0 {size} 6", f"isend {peer} 0 {size} 6", "waitall"]


PATTERNS = {pattern.__name__: pattern for pattern in (halo, alltoall, farm, pairs)}


def write_platforms(folder: Path, count: int, latency_us: float) -> None:
    side = math.isqrt(count)
    shapes = {
        "star": "",
        "torus": f'topology="TORUS" topo_parameters="{side},{side}"',
        "fat-tree": f'topology="FAT_TREE" topo_parameters="2;{side},{side};1,{side // 2};1,1"',
    }
    for name, shape in shapes.items():
        (folder / f"{name}.xml").write_text(
            '<?xml version="1.0"?>\n<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">\n'
            f'<platform version="4.1">\n<cluster id="c" prefix="n" suffix="" radical="0-{count - 1}" '
            f'speed="1Gf" bw="1GBps" lat="{latency_us}us" '
            f'sharing_policy="SPLITDUPLEX" {shape}/>\n</platform>\n'
        )
    (folder / "hosts.txt").write_text("".join(f"n{host}\n" for host in range(count)))


def actions_of(workload: str, count: int, iterations: int) -> Actions:
    ranks: Actions = [[] for _ in range(count)]
    rng = random.Random(1)
    for _ in range(iterations):
        PATTERNS[workload](ranks, rng)
    return ranks


def as_simgrid(rank: int, actions: list[str]) -> str:
    return "".join(f"{rank} {action}\n" for action in ["init", *actions, "finalize"])


def halo_as_goal(ranks: Actions) -> Iterator[str]:
    """The lines of the same halo for LogGOPSim, with the allreduce unrolled as recursive doubling."""
    yield f"num_ranks {len(ranks)}\n"
    for rank, actions in enumerate(ranks):
        stages: Actions = []
        for name, *words in map(str.split, actions):
            if name == "compute":
                stages += [[f"calc {words[0]}"], []]
            elif name in ("irecv", "isend"):
                way = "from" if name == "irecv" else "to"
                stages[-1].append(f"{name[1:]} {words[2]}b {way} {words[0]} tag {words[1]}")
            elif name == "allreduce":
                partners = [rank ^ (1 << bit) for bit in range(len(ranks).bit_length() - 1)]
                stages += [[f"recv 8b from {p} tag 9", f"send 8b to {p} tag 9"] for p in partners]
        yield f"rank {rank} {{\n"
        before = range(1, 1)
        for stage in stages:
            labels = range(before.stop, before.stop + len(stage))
            for label, operation in zip(labels, stage):
                yield f"l{label}: {operation}\n"
                yield from (f"l{label} requires l{earlier}\n" for earlier in before)
            before = labels
        yield "}\n"


def write(workload: str, count: int, iterations: int, latency_us: float, folder: Path) -> None:
    """Fills the folder with a file a rank, their list in list.txt, hosts.txt, and TOPOLOGY.xml."""
    folder.mkdir(parents=True, exist_ok=True)
    for rank, actions in enumerate(actions_of(workload, count, iterations)):
        (folder / f"rank{rank}.txt").write_text(as_simgrid(rank, actions))
    (folder / "list.txt").write_text("".join(f"rank{rank}.txt\n" for rank in range(count)))
    write_platforms(folder, count, latency_us)
