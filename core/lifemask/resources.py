"""What the library may draw on: its embedded files and the processor."""

import os
from pathlib import Path

ASSETS = Path(__file__).parent / "assets"


def use_one_blas_thread() -> None:
    """For a process of our own, before NumPy loads.

    Our matrices are too small to gain from OpenBLAS's threads, which spin on the cores that the networks need. On a
    busy machine they make a fit several times slower.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def usable_cpus() -> int:
    """The CPUs that this process may run on, which can be fewer than the machine has."""
    if os.environ.get("OMP_NUM_THREADS", "").isdigit():  # the usual way to share a machine between processes
        return max(int(os.environ["OMP_NUM_THREADS"]), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
