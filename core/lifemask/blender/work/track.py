"""A video -> a take, and on request a parcel of the person in it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from lifemask.avatar.head import Head
from lifemask.blender.convert import to_parcel
from lifemask.blender.job import Job, Status
from lifemask.errors import LifemaskError
from lifemask.fitting.stages import fit
from lifemask.model.morphable import MorphableModel
from lifemask.model.storage import embedded_model
from lifemask.options import DEFAULT_METHOD
from lifemask.perception.networks import Networks
from lifemask.tracking.person import load_person
from lifemask.tracking.tracker import record

TRACKED = 0.95  # the share of the work
UNKNOWN_SHAPE = "The model or the version that made this head is not at hand, so a shape was fitted to the video."


def run(job: Job, model: MorphableModel | None) -> None:
    _track(job, model or embedded_model(), **job.arguments)


def _track(job: Job, model: MorphableModel, video: str, face: int, fit_file: str, take_file: str, head: bool) -> None:
    person, warnings = None, []
    try:
        person = load_person(Path(job.folder, fit_file), model) if fit_file else None
    except LifemaskError:
        warnings.append(UNKNOWN_SHAPE)
    take, portraits = record(video, person, face, model, Networks({}), _in_hundredths(job.reporter(TRACKED)))
    replace(take, warnings=(*warnings, *take.warnings)).pack(Path(job.folder, take_file))
    if head:
        job.report(Status(TRACKED, "Making the head"))
        made = Head(model, fit(model, portraits, DEFAULT_METHOD), portraits, [])
        to_parcel(made, with_photos=True).write(job.result)


def _in_hundredths(progress: Callable[[float, str], None]) -> Callable[[float, str], None]:
    """Blender reads the whole log each time that it looks, so that must not grow with the clip."""
    told = set()

    def tell(share: float, step: str) -> None:
        if (news := (round(share, 2), step)) not in told:
            told.add(news)
            progress(*news)

    return tell
