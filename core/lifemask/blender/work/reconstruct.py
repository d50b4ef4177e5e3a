"""Photos -> a parcel."""

from lifemask.blender.convert import to_parcel
from lifemask.blender.job import Job, Status
from lifemask.model.morphable import MorphableModel
from lifemask.pipeline import reconstruct


def run(job: Job, model: MorphableModel | None) -> None:
    head = reconstruct(model=model, progress=job.reporter(0.6), **job.arguments)
    job.report(Status(0.6, "Baking the texture"))
    to_parcel(head, with_photos=True).write(job.result)
