"""Where the stages meet: video -> the subject's face in each frame -> its expression and pose -> a take."""

import os
from array import array
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import numpy as np

from lifemask.arrays import BoolArray, FloatArray
from lifemask.avatar.head import Head
from lifemask.avatar.shape import Shape
from lifemask.blas import one_blas_thread
from lifemask.errors import LifemaskError, NoFaceError
from lifemask.fitting.stages import fit
from lifemask.model.morphable import MorphableModel
from lifemask.model.storage import embedded_model
from lifemask.perception.networks import TRAINED, Networks
from lifemask.perception.observation import Observation
from lifemask.pipeline import check_choices
from lifemask.resources import usable_cpus
from lifemask.tracking.following import Follower
from lifemask.tracking.frames import at_true_size, observe_frame, solve_frame
from lifemask.tracking.person import Person, load_person
from lifemask.tracking.smoothing import smooth
from lifemask.tracking.survey import survey
from lifemask.tracking.take import Take
from lifemask.tracking.thinning import Sight, telling
from lifemask.tracking.video import Video, open_video

MAX_WORKERS = 4  # one thread cannot decode for more
SURVEYED = 0.1  # the share of the work
LEAST_SHARE = 0.9  # of the length that a file states, which is not exact


@one_blas_thread()
def track(
    video: str | os.PathLike[str],
    head: Head | str | os.PathLike[str] | None = None,
    *,
    face: int = 0,
    mirror: bool = False,
    model: MorphableModel | None = None,
    networks: Networks | None = None,
    progress: Callable[[float, str], None] = lambda share, step: None,
) -> Take:
    """Follows one face through a local video file, and solves its ARKit weights, head pose and gaze in each frame.

    `head` is that person's, or the path of its saved .json; without it, or if the clip shows someone else, one is
    fitted to the clip. `face` chooses among the faces of the first frame that has enough, largest first. `mirror`
    exchanges left and right in the result.
    `progress` is told the share done and the step under way, and may raise an exception to cancel.
    """
    check_choices(model, networks, face)
    model, networks = model or embedded_model(), networks or Networks({})
    take, _ = record(video, _given_person(head, model), face, model, networks, progress)
    return take.mirrored() if mirror else take


def record(
    video: str | os.PathLike[str],
    given: Person | None,
    face: int,
    model: MorphableModel,
    networks: Networks,
    progress: Callable[[float, str], None],
) -> tuple[Take, list[Observation]]:
    """The take, and the frames that show the face best."""
    networks = Networks({name: networks[name].on_one_thread for name in TRAINED})

    def report(start: float, end: float, step: str, time: float) -> None:
        progress(start + (end - start) * min(time / (clip.stated_seconds or np.inf), 1), step)

    with open_video(video) as clip:
        found = survey(clip, face, networks, partial(report, 0, SURVEYED, "Finding the face"))
    progress(SURVEYED, "Fitting the head")
    # Seen as every frame will be, so that the network's bias ends up in the head and not in its expression.
    frames = [observe_frame(seen.photo, seen.face, networks) for seen in found.portraits]
    fitted = Shape(model, fit(model, frames, "dense")[0].identity)
    person, warnings = Person.of(model, fitted.identity, fitted.correction), []
    if given and given.resembles(person):
        person = given
    elif given:
        warnings.append(f"The face in {clip.name} is unlike the head, so it was tracked with a shape of its own.")
    follower = Follower(found.first, found.portraits, networks)
    with open_video(video) as clip:
        times, seen, rows = _solve(clip, follower, person, networks, partial(report, SURVEYED, 1, "Tracking"))
    names = person.model.expression_names
    expressions, angles = np.split(smooth(times, seen, rows, (*names, "head", "head", "head")), [-3], axis=1)
    weights = at_true_size(person.weights(expressions), names)
    warnings += _warnings(clip, times, seen, face if follower.had_company else None)
    take = Take.bridging(times, seen, names, np.hstack([weights, angles, person.gaze(weights)]), warnings)
    return take, found.portraits


def _given_person(head: object, model: MorphableModel) -> Person | None:
    if isinstance(head, Head):
        return Person.of(head.model, head.identity, head.correction)
    if isinstance(head, str | os.PathLike):
        return load_person(head, model)
    if head is not None:
        raise LifemaskError("head= takes what lifemask.reconstruct() returns, or the path of its saved .json.")
    return None


def _solve(
    clip: Video, follower: Follower, person: Person, networks: Networks, reached: Callable[[float], None]
) -> tuple[FloatArray, BoolArray, FloatArray]:
    """Each frame's time, whether it shows the face, and a row for each that does. Only a few are held at once."""
    times, seen, solved, rows = array("d"), array("b"), array("d"), array("d")

    def sights() -> Iterator[Sight | None]:
        for time in clip.times():
            reached(time)
            found = follower.find(photo := clip.picture(), time) if time >= follower.start else None
            times.append(time)
            seen.append(found is not None)
            yield Sight(time, photo, found) if found else None

    waiting: deque[Future[FloatArray]] = deque()
    workers = min(usable_cpus(), MAX_WORKERS)
    with ThreadPoolExecutor(workers) as pool:
        for sight in telling(sights()):
            solved.append(sight.time)
            waiting.append(pool.submit(solve_frame, person.fixed, sight.photo, sight.face, networks))
            if len(waiting) > 2 * workers:
                rows.extend(waiting.popleft().result())
        for pending in waiting:
            rows.extend(pending.result())
    if not solved:
        raise NoFaceError(f"No face could be followed in {clip.name}.")
    table, shown = np.reshape(rows, (len(solved), -1)), np.array(seen, bool)
    table[:, -3:] = np.unwrap(table[:, -3:], axis=0)
    wanted, known = np.array(times)[shown], np.array(solved)
    return np.array(times), shown, np.column_stack([np.interp(wanted, known, curve) for curve in table.T])


def _warnings(clip: Video, times: FloatArray, seen: BoolArray, chosen: int | None) -> list[str]:
    warnings = []
    if chosen is not None:
        warnings.append(
            f"{clip.name} shows several faces, and face {chosen} was followed. "
            "Choose another by its number, from 0 (the largest)."
        )
    if not seen.all():
        warnings.append(f"The face was not seen in {np.sum(~seen)} of {len(seen)} frames, which were filled in.")
    if times[-1] + 1 < LEAST_SHARE * clip.stated_seconds:
        warnings.append(
            f"{clip.name} states {clip.stated_seconds:.1f} s, but its pictures end after {times[-1]:.1f} s. "
            "It was trimmed, or is damaged."
        )
    return warnings
