"""Photos -> a parcel."""

from lifemask.blender.convert import to_parcel
from lifemask.blender.job import Job, Status
from lifemask.errors import NoFaceError
from lifemask.model.morphable import MorphableModel
from lifemask.pipeline import reconstruct


def run(job: Job, model: MorphableModel | None) -> None:
    options = job.arguments.copy()
    pins = dict.fromkeys(range(len(options["photos"])), ()) if options.pop("by_hand", False) else None
    try:
        head = reconstruct(model=model, pins=pins, progress=job.reporter(0.6), **options)
    except NoFaceError as error:
        raise NoFaceError(f"{error} To place the head with pins instead, turn on Place by Hand.") from error
    job.report(Status(0.6, "Baking the texture"))
    to_parcel(head, with_photos=True).write(job.result)
