"""Finds the faces in a photo: a cheap look first, and turned and closer looks only when that is not enough."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.perception.crop import Crop
from lifemask.perception.dense import look_densely, look_once
from lifemask.perception.detection import Detection, detect
from lifemask.perception.framing import head_crop
from lifemask.perception.networks import Network, Networks
from lifemask.perception.photo import Photo
from lifemask.perception.regression import Regression, regress

TURNS = tuple(np.pi / 2 * quarter for quarter in (0, 1, 3, 2))
# The detector's scores. A sure face ends the search. A faint one counts only in the whole upright photo and when there
# is no better: more windows turn up more false ones.
SURE, LIKELY, FAINT = 0.65, 0.5, 0.2
# The regressor's log odds. Some objects reach a plausible value, so below a certain one the dense network decides.
HOPELESS, PLAUSIBLE, CERTAIN = -3.0, 3.0, 8.0
MAX_DOUBT, CLOSE_CALL = 0.003, 0.0004  # metres; only a close call takes the mirror image too
MAX_LEAN = np.radians(50)  # a detector's angle beyond this comes from a profile's two eyes in one place
SMALL_FACE = 0.1  # of its window; beside one this small there may be others that the detector has missed
SMALLEST_WINDOW = 400  # pixels
MAX_LEVELS = 5
CLOSE_UP = 0.3  # of a small photo; a face that only the far detector sees is no rival to one this large


@dataclass(frozen=True, eq=False)
class _Face:
    found: Regression
    score: float  # the detector's

    @property
    def merit(self) -> float:
        return self.score * self.found.presence


def find_faces(
    photo: Photo, networks: Networks, wanted: int = 1, turns: tuple[float, ...] = TURNS, levels: int = MAX_LEVELS
) -> list[Regression]:
    """Every face found on the way to `wanted` of them, largest first."""
    faces: list[_Face] = []
    for level, passes in enumerate(islice(_levels(photo), levels)):
        for turn in turns:
            least = LIKELY if level or turn else FAINT
            for windows, detector in passes:
                for window in windows:
                    for detection in detect(photo, Crop(window.centre, window.side, turn), detector, least):
                        faces = _with_detection(photo, networks, faces, detection, turn)
                if sure := sum(face.score > SURE for face in faces):
                    turns = (turn,)  # the rest of the photo lies the same way
                if sure >= wanted and (detector == "far_faces" or _is_close_up(photo, faces)):
                    break
            if sure:
                break
        likely = [face for face in faces if face.score > LIKELY]
        largest = max((face.found.box.side for face in likely), default=0)
        if len(likely) >= wanted and largest > SMALL_FACE * window.side:
            break
    # A clear bystander must not displace a subject in profile.
    kept = [face.found for face in faces if face in likely or face.found.box.side > 1.5 * largest]
    return sorted(kept, key=lambda found: -found.box.side)


def _is_close_up(photo: Photo, faces: list[_Face]) -> bool:
    return any(face.score > SURE and face.found.box.side > CLOSE_UP * max(photo.size) for face in faces)


def face_in_box(photo: Photo, regressor: Network, box: FloatArray) -> Regression:
    """The face in a rough, upright (left, top, right, bottom) box."""
    return regress(regressor, photo, regress(regressor, photo, Crop.around(box.reshape(2, 2), 0)).box)


def _with_detection(
    photo: Photo, networks: Networks, faces: list[_Face], detection: Detection, turn: float
) -> list[_Face]:
    """Adds the face if our networks confirm it, keeping the better of two finds in one place."""
    box, regressor = detection.box, networks["regressor"]
    if any(face.score > SURE and coincide(face.found.box, box) for face in faces):
        return faces
    if detection.score <= LIKELY and any(face.score > LIKELY and face.found.box.side > box.side for face in faces):
        return faces  # too faint and small to be kept
    first = regress(regressor, photo, box if abs(box.angle - turn) < MAX_LEAN else Crop(box.centre, box.side, turn))
    if first.presence < HOPELESS:
        return faces
    new = _Face(regress(regressor, photo, first.box), detection.score)
    rivals = [face for face in faces if coincide(face.found.box, new.found.box)]
    if any(rival.merit >= new.merit for rival in rivals) or not confirmed(photo, networks, new.found):
        return faces
    return [face for face in faces if face not in rivals] + [new]


def confirmed(photo: Photo, networks: Networks, found: Regression) -> bool:
    if PLAUSIBLE < found.presence < CERTAIN:
        view = networks["dense"], photo, head_crop(found.marks)
        doubt = look_once(*view).doubt
        return (look_densely(*view).doubt if abs(doubt - MAX_DOUBT) < CLOSE_CALL else doubt) < MAX_DOUBT
    return found.presence >= CERTAIN


def coincide(one: Crop, other: Crop) -> bool:
    return bool(np.linalg.norm(one.centre - other.centre) < 0.5 * max(one.side, other.side))


def _levels(photo: Photo) -> Iterator[list[tuple[list[Crop], str]]]:
    """Windows and their detectors: the whole photo, then overlapping tiles of half the side, and so on."""
    size = np.array(photo.size, float)
    whole = Crop(size / 2, size.max())
    # The margin lets the detector see a face that fills the frame.
    passes = [([whole], "far_faces"), ([whole.scaled(1.3)], "near_faces")]
    # A small photo is mostly a close-up, for which the near detector is both surer and cheaper.
    yield passes[::-1] if whole.side < SMALLEST_WINDOW else passes
    for side in size.max() / 2 ** np.arange(1, MAX_LEVELS):
        if side < SMALLEST_WINDOW:
            return
        counts = np.ceil(np.maximum(size - side, 0) / (0.8 * side)).astype(int) + 1
        xs, ys = (np.linspace(side / 2, extent - side / 2, count) for extent, count in zip(size, counts, strict=True))
        yield [([Crop(np.array([x, y]), side) for y in ys for x in xs], "far_faces")]
