"""One piece of work that the add-on asks of the worker, and the files through which the worker answers.

Files, unlike pipes, can be polled on every platform without a thread.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Status:
    share: float = 0.0  # done so far
    step: str = "Starting"
    error: str = ""
    model_name: str = ""  # these two once it is finished
    model_terms: str = ""

    @property
    def finished(self) -> bool:
        return self.share >= 1


@dataclass(frozen=True)
class Job:
    folder: str  # private to this job
    work: str  # a module of `lifemask.blender.work`, or empty to load the model alone
    model: str  # a path, or empty for the embedded head
    arguments: dict[str, Any]

    @property
    def result(self) -> Path:
        return Path(self.folder, "result.npz")

    @property
    def _log(self) -> Path:
        return Path(self.folder, "status.jsonl")

    def report(self, status: Status) -> None:
        with self._log.open("a") as log:
            log.write(json.dumps(vars(status)) + "\n")

    def reporter(self, part: float) -> Callable[[float, str], None]:
        """A `progress` for what takes that part of the job."""
        return lambda share, step: self.report(Status(part * share, step))

    def status(self) -> Status:
        whole_lines = self._log.read_text().split("\n")[:-1] if self._log.exists() else []
        return Status(**json.loads(whole_lines[-1])) if whole_lines else Status()
