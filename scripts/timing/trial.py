"""Times a job in a process of its own, one run on each request, so that several jobs can take turns.

A job is a function that prepares what is not to be timed and returns what is. Imports that count towards the first run
are made inside that.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

MEGABYTE = 1e6 if sys.platform == "darwin" else 1e6 / 1024  # in ru_maxrss's units
AFRESH = "sh", "-c", '"$@"; exit', "sh"  # a direct child would inherit this process's peak memory
MOST_RUNS = 30
SCRIPTS = Path(__file__).parents[1]


@dataclass(frozen=True)
class Job:
    function: str  # "module.function" within this package
    arguments: Mapping[str, object]
    python: Path


@dataclass(frozen=True)
class Timing:
    seconds: list[float]
    processor_seconds: list[float]  # of the job's own process
    megabytes: float  # the peak of the largest process

    @property
    def later(self) -> float | None:
        return statistics.median(self.seconds[1:]) if self.seconds[1:] else None


def time_jobs(jobs: Sequence[Job], budget: float, longest: float) -> list[Timing]:
    """Repeats them in turn for `budget` seconds, or not at all if the first turn takes more than `longest`."""
    with ExitStack() as stack:
        children = [stack.enter_context(_start(job)) for job in jobs]
        for child in children:
            _answer(child)  # prepared
        turns = [[_answer(child, "run") for child in children]]
        end = time.perf_counter() + budget * (sum(wall for wall, _ in turns[0]) < longest)
        while time.perf_counter() < end and len(turns) < MOST_RUNS:
            turns.append([_answer(child, "run") for child in children])
        peaks = [_answer(child, "end")[0] for child in children]
    runs = zip(zip(*turns, strict=True), peaks, strict=True)
    return [Timing([wall for wall, _ in its], [used for _, used in its], peak) for its, peak in runs]


def _start(job: Job) -> "subprocess.Popen[str]":
    command = [*AFRESH, str(job.python), "-m", __name__, job.function, json.dumps(job.arguments, default=str)]
    # Blender must find the library that its extension brings.
    ours, pipe = job.python == Path(sys.executable), subprocess.PIPE
    environment = {name: value for name, value in os.environ.items() if ours or name != "PYTHONPATH"}
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True, cwd=SCRIPTS, env=environment)


def _answer(child: "subprocess.Popen[str]", request: str = "") -> list[float]:
    assert child.stdin and child.stdout and child.stderr
    if request:
        print(request, file=child.stdin, flush=True)
    if line := child.stdout.readline():
        return json.loads(line)
    raise RuntimeError(f"{child.args!r} failed:\n{child.stderr.read()}")


def _serve(function: str, arguments: str) -> None:
    answers, errors = (os.fdopen(os.dup(stream), "w", 1) for stream in (1, 2))
    for stream in (1, 2):  # the programs' own chatter
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    sys.excepthook = lambda *error: import_module("traceback").print_exception(*error, file=errors)
    module, name = function.split(".")
    jobs = import_module(f"timing.{module}")
    run = getattr(jobs, name)(**json.loads(arguments))
    print([], file=answers)
    while sys.stdin.readline() == "run\n":
        start, used = time.perf_counter(), time.process_time()
        run()
        print([time.perf_counter() - start, time.process_time() - used], file=answers)
    getattr(jobs, "end_children", lambda: None)()  # only an ended child is counted
    peaks = (resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print([max(peaks) / MEGABYTE], file=answers)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
