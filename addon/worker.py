"""The one child process that runs the library, and the job that it is on."""

import json
import os
import subprocess
import sys
import tempfile
from typing import TYPE_CHECKING

import bpy

from lifemask.blender.job import Job, Status
from lifemask.errors import LifemaskError

if TYPE_CHECKING:
    from lifemask.blender.parcel import Parcel

_process: "subprocess.Popen[bytes] | None" = None
current: "Task | None" = None


def start() -> "subprocess.Popen[bytes]":
    """The running child; a new one after a cancel or a crash."""
    global _process
    if _process is None or _process.poll() is not None:
        stop()
        # The child must find what Blender finds, and nothing in the current folder.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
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

    def __init__(self, photos: list[str], method: str, model: str, face: int) -> None:
        global current
        if current:
            raise LifemaskError("Another head is still being made. Wait for it, or press Esc to cancel it.")
        self._process = start()
        self._folder = tempfile.TemporaryDirectory(prefix="lifemask-", dir=bpy.app.tempdir or None)
        # The child keeps the folder that it started in, while scripts may change Blender's.
        photos, model = [os.path.abspath(photo) for photo in photos], model and os.path.abspath(model)  # noqa: PTH100
        self._job = Job(self._folder.name, photos, method, model, face)
        self.status = Status()
        assert self._process.stdin
        self._process.stdin.write(json.dumps(vars(self._job)).encode() + b"\n")
        current = self

    def poll(self) -> "Parcel | None":
        """The head once it is ready."""
        from lifemask.blender.parcel import Parcel

        exit_status = self._process.poll()
        self.status = self._job.status()
        if self.status.error:
            raise LifemaskError(self.status.error)
        if self.status.finished:
            return Parcel.read(self._job.result)
        if exit_status is not None:
            raise LifemaskError(f"Lifemask's worker stopped with status {exit_status}. Blender's console may say why.")
        return None

    def close(self) -> None:
        global current
        if not self.status.finished:
            stop()
        self._folder.cleanup()
        current = None
