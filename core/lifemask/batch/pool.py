"""An executor whose worker processes die one by one.

In ProcessPoolExecutor one death fails every job, one in the middle of an answer hangs the pool, and the workers
outlive a parent that is killed.
"""

import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing import get_context, parent_process
from typing import Any

SPAWN = get_context("spawn")  # the only way on Windows, and the only safe one beside threads


class ProcessPool(ThreadPoolExecutor):
    """Each thread waits on a process of its own. A job that kills it raises BrokenExecutor, and a new one starts."""

    def __init__(self, workers: int) -> None:
        super().__init__(workers)
        self._children: dict[int, tuple[Any, Any]] = {}  # each thread's process and pipe
        self._guard, self._closed = threading.Lock(), False

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return super().submit(self._call, partial(function, *arguments, **keywords))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Abandons the jobs under way."""
        with self._guard:
            self._closed = True
            for process, _ in self._children.values():
                process.kill()
        super().shutdown(cancel_futures=True)
        for thread in list(self._children):
            self._bury(thread)

    def _call(self, call: Callable[[], Any]) -> Any:
        thread = threading.get_ident()
        with self._guard:
            if self._closed:
                raise BrokenExecutor("the pool is shut down")
            if thread not in self._children:
                ours, theirs = SPAWN.Pipe()
                with theirs:  # once the child holds the only copy, its death ends our wait
                    (process := SPAWN.Process(target=_serve, args=(theirs,), daemon=True)).start()
                self._children[thread] = process, ours
            _, pipe = self._children[thread]
        try:
            pipe.send(call)
            return pipe.recv()
        except (EOFError, OSError) as error:
            raise BrokenExecutor(f"exit status {self._bury(thread)}") from error

    def _bury(self, thread: int) -> int:
        with self._guard:
            process, pipe = self._children.pop(thread)
            pipe.close()
            process.join()
            return process.exitcode


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(pipe.recv()())


def _end_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)
