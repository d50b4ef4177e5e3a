"""The add-on's child process. It takes one job per line of its input, and ends when Blender closes that."""

import json
import sys
from contextlib import suppress

import lifemask
from lifemask.blender.job import Job, Status


def serve() -> None:
    with suppress(lifemask.LifemaskError):  # the first job meets the same error, and can report it
        _warm_up()
    for line in sys.stdin:
        job = Job(**json.loads(line))
        try:
            _run(job)
        except lifemask.LifemaskError as error:
            job.report(Status(1, error=str(error)))


def _warm_up() -> None:
    """Loads the libraries while the user is still choosing a photo."""
    _ = lifemask.reconstruct


def _run(job: Job) -> None:
    head = lifemask.reconstruct(
        job.photos,
        method=job.method,
        model=lifemask.load_model(job.model) if job.model else None,
        face=job.face,
        progress=lambda share, step: job.report(Status(0.6 * share, step)),
    )

    from lifemask.blender.convert import to_parcel

    job.report(Status(0.6, "Baking the texture"))
    to_parcel(head, with_photos=True).write(job.result)
    job.report(Status(1))


if __name__ == "__main__":
    serve()
