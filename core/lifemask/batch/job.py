"""What a worker does for one head. It writes nothing to the output folder: the files go back as bytes."""

import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from lifemask.avatar.export import encode
from lifemask.batch.recipe import Recipe
from lifemask.batch.thumbnail import draw_thumbnail
from lifemask.errors import LifemaskError


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    file_name: str
    photos: list[str]  # paths, or only names where `contents` come along
    contents: list[bytes]  # for a worker on another machine


@dataclass(frozen=True)
class Outcome:
    message: str  # the warnings, or without files the error
    files: dict[str, bytes] = field(default_factory=dict)  # by name
    thumbnail: bytes = b""
    figures: dict[str, float] = field(default_factory=dict)


def make_head(job: Job) -> Outcome:
    try:
        if not job.contents:
            return _make(job, [Path(photo) for photo in job.photos])
        with tempfile.TemporaryDirectory(prefix="lifemask-") as folder:
            copies = [Path(folder, name) for name in job.photos]
            for copy, data in zip(copies, job.contents, strict=True):
                copy.write_bytes(data)
            return _make(job, copies)
    except LifemaskError as error:
        return Outcome(str(error))
    except Exception as error:  # one odd photo must not end the batch
        return Outcome(f"Lifemask failed unexpectedly ({type(error).__name__}: {error}).")


def _make(job: Job, photos: list[Path]) -> Outcome:
    start, head = time.perf_counter(), job.recipe.reconstruct(photos)
    files = (job.recipe.writer or encode)(head, Path(job.file_name))
    thumbnail = draw_thumbnail(head, textured=job.recipe.suffix != ".json")
    yaw, pitch = head.views[0].camera.angles(head.model.face_centre)
    seconds = round(time.perf_counter() - start, 3)
    figures = {"photos": len(head.views), "yaw": round(yaw), "pitch": round(pitch), "seconds": seconds}
    return Outcome(" ".join(head.warnings), {path.name: data for path, data in files.items()}, thumbnail, figures)
