"""Makes one view of a stored head ready for pins."""

from lifemask.blender import live
from lifemask.blender.job import Job
from lifemask.blender.sitting import Sitting
from lifemask.model.morphable import MorphableModel


def run(job: Job, model: MorphableModel | None) -> None:
    live.current = live.Live(Sitting.of(job, model), job.arguments["index"])
    live.current.grip(job.arguments["at"]).write(job.result)
