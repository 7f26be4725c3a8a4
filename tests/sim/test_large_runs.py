"""As runs grow: predictions near the exact solver's, and memory that follows what is in use."""

import subprocess

import pytest
from pytest import approx


def peak_megabytes(foresim, *arguments):
    """Through `time`, since a child of this process would start with this process's peak."""
    command = ["/usr/bin/time", "-f", "%M", "-o", "peak.out", foresim.program, *arguments]
    subprocess.run(command, cwd=foresim.folder, stdout=subprocess.DEVNULL, check=True)
    return int((foresim.folder / "peak.out").read_text()) / 1024


@pytest.mark.parametrize(
    "workload, platform",
    [
        ("alltoall --ranks 48 --work 100us --imbalance 0.5", "ethernet-1g"),
        ("alltoall --ranks 72 --bytes 4KiB --work 100us --imbalance 0.9", "cluster-hdr"),
        ("farm --ranks 256 --bytes 30kB --work 1ms --imbalance 0.5 --iterations 2", "ethernet-10g"),
        ("pairs --ranks 256 --work 1ms --imbalance 0.9", "cluster-roce25"),
    ],
)
def test_a_crowded_network_is_predicted_within_a_percent_of_the_exact_solver(foresim, workload, platform):
    foresim.run("generate", *workload.split(), "-o", "run.fsim")
    quick, exact = (foresim.json("simulate", "run.fsim", "-p", platform, *more) for more in ([], ["--exact"]))
    assert quick["runtime_s"] == approx(exact["runtime_s"], rel=0.01)
    assert quick["runtime_s"] != exact["runtime_s"]


@pytest.mark.parametrize("call", ["MPI_Send", "MPI_Reduce"])
def test_messages_of_ranks_that_run_ahead_take_next_to_no_memory(foresim, call):
    def megabytes(iterations):
        work = "".join(f"{rank} init\n" for rank in range(4)) + iterations * lines
        (foresim.folder / "run.txt").write_text(work + "".join(f"{rank} finalize\n" for rank in range(4)))
        foresim.run("convert", "--from", "simgrid", "run.txt", "run.fsim")
        return peak_megabytes(foresim, "simulate", "run.fsim", "-p", "infiniband-edr")

    # Rank 0 is a hundred times slower, so nearly all of 300,000 messages wait for it at once.
    lines = "0 compute 100000\n"
    if call == "MPI_Send":
        lines += "".join(f"{rank} send 0 0 8 6\n0 recv {rank} 0 8 6\n" for rank in (1, 2, 3))
    else:
        lines += "".join(f"{rank} reduce 1 0 0 0\n" for rank in range(4))
    # Both are longer than the window in which steps are looked for.
    assert megabytes(150_000) - megabytes(70_000) < 8


def test_links_that_nobody_uses_take_no_memory(foresim):
    foresim.run("generate", "alltoall", "--ranks", 16, "-o", "run.fsim")
    torus = ["--set", "network.topology=torus", "--set", "network.dims=[200,200,320]"]
    for more in [], ["--model", "latency"], ["--set", "network.queues=fifo"]:
        assert peak_megabytes(foresim, "simulate", "run.fsim", "-p", "ethernet-1g", *torus, *more) < 100
