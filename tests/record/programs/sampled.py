"""Computes at two lines, one of them inside a library, and calls MPI from two others."""

import ctypes
import sys
import time
from collections.abc import Iterator

# ctypes needs no mpi4py, and so serves any version of Python.
mpi = ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
calls = ctypes.CDLL(None)
WORLD = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.in_dll(mpi, "ompi_mpi_comm_world")))


def numbers() -> Iterator[int]:
    yield from range(1000)


def größe() -> None:
    end = time.thread_time() + 0.006
    while time.thread_time() < end:
        sum(range(20000))  # the heavy line
    calls.MPI_Barrier(WORLD)  # the first barrier


def churn() -> None:
    """Frames and their code come and go all the time."""
    end = time.thread_time() + 0.002
    while time.thread_time() < end:
        eval("(lambda: sum(x for x in numbers()))()")


calls.MPI_Init(None, None)
for _ in range(50):
    größe()
    churn()
    calls.MPI_Barrier(WORLD)  # the second barrier
calls.MPI_Finalize()
