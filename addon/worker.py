"""The one child process that runs the library, and the job that it is on."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from lifemask.blender.job import Job, Status
from lifemask.errors import LifemaskError
from lifemask.options import CACHE_VARIABLE

if TYPE_CHECKING:
    from lifemask.blender.parcel import Parcel

WAIT_SECONDS = 0.001

_process: "subprocess.Popen[bytes] | None" = None
current: "Task | None" = None


def cache_folder() -> str:
    """An extension keeps its files where Blender can remove them with it."""
    return os.environ.get(CACHE_VARIABLE) or bpy.utils.extension_path_user(__package__)


def absolute(path: str) -> str:
    """The child keeps the folder that it started in, while scripts may change Blender's."""
    return os.path.abspath(bpy.path.abspath(path))  # noqa: PTH100


def start() -> "subprocess.Popen[bytes]":
    """The running child; a new one after a cancel or a crash."""
    global _process
    if _process is None or _process.poll() is not None:
        stop()
        # The child must find what Blender finds, and nothing in the current folder.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
        environment[CACHE_VARIABLE] = cache_folder()
        _process = subprocess.Popen(
            [sys.executable, "-P", "-s", "-m", "lifemask.blender.worker"],
            stdin=subprocess.PIPE,
            bufsize=0,
            env=environment,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    return _process


def stop() -> None:
    global _process
    if _process is not None:
        with _process:
            _process.kill()
        _process = None


class Task:
    """A job under way. Closing it cancels what is left and deletes its files."""

    def __init__(self, work: str, model: str, files: dict[str, bytes] | None = None, **arguments: object) -> None:
        """`files` are put in the job's folder. Paths among the arguments must come from `absolute`."""
        global current
        if current:
            raise LifemaskError("Lifemask is still at work. Wait for it, or press Esc to cancel it.")
        self._process = start()
        self._folder = tempfile.TemporaryDirectory(prefix="lifemask-", dir=bpy.app.tempdir or None)
        for name, data in (files or {}).items():
            Path(self._folder.name, name).write_bytes(data)
        self.job = Job(self._folder.name, work, model and absolute(model), arguments)
        self.status = Status()
        assert self._process.stdin
        self._process.stdin.write(json.dumps(vars(self.job)).encode() + b"\n")
        current = self

    def poll(self) -> bool:
        """Whether it is finished."""
        exit_status = self._process.poll()
        self.status = self.job.status()
        if self.status.error:
            raise LifemaskError(self.status.error)
        if exit_status is not None and not self.status.finished:
            raise LifemaskError(f"Lifemask's worker stopped with status {exit_status}. Blender's console may say why.")
        return self.status.finished

    def wait(self) -> None:
        while not self.poll():
            time.sleep(WAIT_SECONDS)

    def answer(self, kind: Any) -> Any:
        """Waits for a result of that kind, and closes."""
        with closing(self):
            self.wait()
            return kind.read(self.job.result)

    def parcel(self) -> "Parcel":
        from lifemask.blender.parcel import Parcel

        return Parcel.read(self.job.result)

    def close(self) -> None:
        global current
        if not self.status.finished:
            stop()
        self._folder.cleanup()
        current = None
