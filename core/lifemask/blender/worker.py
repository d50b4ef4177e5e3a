"""The add-on's child process. It takes one job per line of its input, and ends when Blender closes that."""

import json
import sys
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

import lifemask
from lifemask.blender.job import Job, Status
from lifemask.preparation import prepare
from lifemask.resources import use_one_blas_thread

if TYPE_CHECKING:
    from lifemask.model.morphable import MorphableModel


def serve() -> None:
    use_one_blas_thread()
    with suppress(lifemask.LifemaskError, ImportError):  # the first job meets the same error, and can report it
        _warm_up()
    for line in sys.stdin:
        job = Job(**json.loads(line))
        try:
            _kept = _run(job)  # a model that stays in use is not set up again
        except lifemask.LifemaskError as error:
            job.report(Status(1, error=str(error)))


def _warm_up() -> None:
    """Loads the libraries, the networks and the head while the user is still choosing a photo."""
    prepare(fitted=True, textured=True)
    import_module("lifemask.blender.work.reconstruct")


def _run(job: Job) -> "MorphableModel | None":
    model = lifemask.load_model(job.model, job.reporter(0.95)) if job.model else None
    if job.work:
        _ = lifemask.reconstruct  # says so if a library will not load
        import_module(f"lifemask.blender.work.{job.work}").run(job, model)
    name, terms = model.name if model else "", model.own.terms if model and model.own else ""
    job.report(Status(1, model_name=name, model_terms=terms))
    return model


if __name__ == "__main__":
    serve()
