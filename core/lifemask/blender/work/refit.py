"""A stored head with other pins, photos or likeness -> what changes in it."""

from dataclasses import replace

from lifemask.blender.convert import to_change
from lifemask.blender.job import Job, Status
from lifemask.blender.sitting import Sitting
from lifemask.fitting.strangers import stranger_warnings
from lifemask.model.morphable import MorphableModel
from lifemask.perception.networks import Networks
from lifemask.perception.photo import load_photo
from lifemask.pipeline import head_from, observe


def run(job: Job, model: MorphableModel | None) -> None:
    sitting, added, bake, warnings = Sitting.of(job, model), job.arguments["added"], job.arguments["bake"], []
    for path in added:
        job.report(Status(0.5, "Finding the face"))
        seen, remarks = observe(load_photo(path), sitting.model, Networks({}), face=job.arguments["face"], pins=())
        sitting.add(seen)
        warnings += remarks
    job.report(Status(0.6, "Fitting the head"))
    if added:
        warnings += stranger_warnings(sitting.observations)
    head = head_from(sitting.model, sitting.faithful, sitting.tempered, sitting.observations, warnings, sitting.finish)
    sitting.recalled(sitting.head_key(head.identity.tolist()), lambda: head)  # the next job starts from it
    brief = replace(sitting.brief, regressed=False, stale_texture=sitting.brief.stale_texture and not bake)
    job.report(Status(0.7, "Baking the texture" if bake else "Adapting the keys"))
    to_change(sitting.before, head, sitting.mesh, brief, len(added), bake).write(job.result)
