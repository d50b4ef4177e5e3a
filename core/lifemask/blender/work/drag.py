"""One step of a drag in the view that was gripped last."""

from lifemask.blender import live
from lifemask.blender.job import Job
from lifemask.errors import LifemaskError
from lifemask.fitting.pins import Pin
from lifemask.model.morphable import MorphableModel


def run(job: Job, model: MorphableModel | None) -> None:
    if live.current is None:
        raise LifemaskError("Lifemask's worker has restarted. Drag the pin again.")
    live.current.follow([Pin(**pin) for pin in job.arguments["pins"]]).write(job.result)
