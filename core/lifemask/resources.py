"""What the library may draw on: its embedded files and the processor."""

import os
from pathlib import Path

ASSETS = Path(__file__).parent / "assets"


def usable_cpus() -> int:
    """The CPUs that this process may run on, which can be fewer than the machine has."""
    if os.environ.get("OMP_NUM_THREADS", "").isdigit():  # the usual way to share a machine between processes
        return max(int(os.environ["OMP_NUM_THREADS"]), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
