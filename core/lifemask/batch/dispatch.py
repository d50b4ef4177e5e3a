"""Feeds jobs to the workers, a few at a time, and outlasts their deaths."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import TypeVar

from lifemask.batch.executors import Workers
from lifemask.batch.job import Job, Outcome, make_head
from lifemask.errors import LifemaskError

Key = TypeVar("Key")
LOST = "The workers are out of reach. Run the command again to go on from here."


def outcomes(workers: Workers, keys: Iterable[Key], plan: Callable[[Key], Job | None]) -> Iterator[tuple[Key, Outcome]]:
    """As they come. `plan` is asked only once there is room for the job, and gives None if none is needed."""
    suspects = []
    for key, future in _finished(workers, keys, plan, workers.room):
        if future.exception():
            suspects.append(key)
        else:
            yield key, future.result()
    # Alone this time: the cause may have been another job, or the memory that all took together.
    for key, future in _finished(workers, suspects, plan, lambda: 1):
        error = future.exception()
        yield key, Outcome(f"The worker died on it ({error}).") if error else future.result()


def _finished(
    workers: Workers, keys: Iterable[Key], plan: Callable[[Key], Job | None], room: Callable[[], int]
) -> Iterator[tuple[Key, Future[Outcome]]]:
    flying: dict[Future[Outcome], Key] = {}

    def land(leaving: int) -> Iterator[tuple[Key, Future[Outcome]]]:
        while len(flying) > leaving:
            for future in wait(flying, 1, FIRST_COMPLETED).done:  # on Windows, Ctrl+C cannot end an endless wait
                if future.cancelled():
                    raise LifemaskError(LOST)
                yield flying.pop(future), future

    for key in keys:
        if job := plan(key):
            try:
                flying[workers.executor.submit(make_head, job)] = key
                most = room()
            except Exception as error:  # Dask's errors share no base
                raise LifemaskError(LOST) from error
            yield from land(most - 1)
    yield from land(0)
