"""Where the jobs run: on this machine's cores, on a Dask cluster, or on Blender's own thread."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

from lifemask.batch.pool import ProcessPool
from lifemask.batch.recipe import Recipe
from lifemask.errors import LifemaskError
from lifemask.resources import usable_cpus

THREAD_LIMITS = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"
# Without these, glibc returns large arrays to the system, and each head pays for fresh pages.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
JOBS_PER_WORKER = 2  # one under way, and one waiting
CONNECTING, FIRST_WORKER = 10, 120  # seconds


@dataclass(frozen=True)
class Workers:
    executor: Executor
    room: Callable[[], int]  # how many jobs may be in flight
    remote: bool = False  # then they cannot read our photos


@contextmanager
def on_this_machine(count: int | None) -> Iterator[Workers]:
    workers = count or usable_cpus()
    with patch.dict(os.environ, dict.fromkeys(THREAD_LIMITS, "1") | KEEP_MEMORY), ProcessPool(workers) as pool:
        yield Workers(pool, lambda: JOBS_PER_WORKER * workers)


@contextmanager
def on_this_thread() -> Iterator[Workers]:
    """For the formats that need `bpy`."""
    yield Workers(_AtOnce(), lambda: 1)


class _AtOnce(Executor):
    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*arguments, **keywords))
        return future


@contextmanager
def on_cluster(address: str, recipe: Recipe, fingerprint: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError as error:
        raise LifemaskError("--scheduler needs Dask. Install Lifemask with its extra [cluster].") from error
    try:
        client = Client(address, timeout=CONNECTING, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise LifemaskError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, FIRST_WORKER)
            # In turn, so that workers who share a cache pair a model only once.
            theirs = {client.run(recipe.checked_fingerprint, workers=[one])[one] for one in client.nthreads()}
        except Exception as error:  # whatever the other machine raised
            raise LifemaskError(f"The cluster at {address} cannot make these heads: {error}") from error
        if theirs != {fingerprint}:
            raise LifemaskError(f"The cluster at {address} has another version of Lifemask, the model or the networks.")

        def room() -> int:
            return JOBS_PER_WORKER * max(client.scheduler_info()["total_threads"], 1)

        yield Workers(client.get_executor(pure=False), room, remote=True)
