"""Finds the faces in a photo: a cheap look first, and turned and closer looks only when that is not enough."""

from collections.abc import Iterator

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.perception.crop import Crop
from lifemask.perception.detection import Detection, detect
from lifemask.perception.landmarks import Landmarks, locate_landmarks
from lifemask.perception.photo import Photo

TURNS = np.pi / 2 * np.array([0, 1, 3, 2])
# Log odds from the landmark network. A sure face ends the search; a doubtful one counts only if there is no better.
SURE, DOUBTFUL = 14.0, 2.0
SURE_SCORE = 0.7
SMALLEST_WINDOW = 400  # pixels; the detector finds faces down to about a fifteenth of its window
MAX_LEVELS = 5


def find_faces(photo: Photo, wanted: int = 1) -> list[Landmarks]:
    """Every face found on the way to `wanted` of them, largest first."""
    found: list[tuple[Detection, Landmarks]] = []
    turns = TURNS
    for windows in _levels(photo):
        for turn in turns:
            for window, detector in windows:
                for detection in detect(photo, Crop(window.centre, window.side, turn), detector):
                    _consider(photo, detection, found)
            if any(_is_sure(*face) for face in found):
                turns = np.array([turn])  # the rest of the photo lies the same way
                break
        sure = [marks.box.side for detection, marks in found if _is_sure(detection, marks)]
        # Beside a face near the detector's limit there may be others that it has missed.
        if len(found) >= wanted and max(sure or [0.0 if len(windows) > 3 or not found else np.inf]) > windows[0][0].side / 10:
            break
    if any(_is_sure(*face) for face in found):
        found = [face for face in found if face[1].presence > SURE / 2]
    return sorted((marks for _, marks in found), key=lambda marks: -marks.box.side)


def face_in_box(photo: Photo, box: FloatArray) -> Landmarks:
    """The landmarks in a rough, upright (left, top, right, bottom) box."""
    return _examine(photo, Crop.around(box.reshape(2, 2), 0))


def _is_sure(detection: Detection, marks: Landmarks) -> bool:
    return detection.score > SURE_SCORE and marks.presence > SURE


def _examine(photo: Photo, box: Crop) -> Landmarks:
    return locate_landmarks(photo, locate_landmarks(photo, box).box)


def _consider(photo: Photo, detection: Detection, found: list[tuple[Detection, Landmarks]]) -> None:
    """Adds the face if the landmark network confirms it, keeping the better of two finds in one place."""
    rivals = [face for face in found if _coincide(face[1].box, detection.box)]
    if any(_is_sure(*face) for face in rivals):
        return
    marks = _examine(photo, detection.box)
    if marks.presence > DOUBTFUL and all(marks.presence * detection.score > old.presence * rival.score for rival, old in rivals):
        found[:] = [face for face in found if not any(face is rival for rival in rivals)] + [(detection, marks)]


def _coincide(one: Crop, other: Crop) -> bool:
    return bool(np.linalg.norm(one.centre - other.centre) < 0.45 * max(one.side, other.side))


def _levels(photo: Photo) -> Iterator[list[tuple[Crop, str]]]:
    """Windows and their detectors: the whole photo, then overlapping tiles of half the side, and so on."""
    size = np.array(photo.size, float)
    whole = Crop(size / 2, size.max())
    # The margin lets the detector see a face that fills the frame.
    yield [(whole, "far_faces"), (whole.scaled(1.3), "near_faces")]
    for side in size.max() / 2 ** np.arange(1, MAX_LEVELS):
        if side < SMALLEST_WINDOW:
            return
        counts = np.ceil(np.maximum(size - side, 0) / (0.8 * side)).astype(int) + 1
        xs, ys = (np.linspace(side / 2, extent - side / 2, count) for extent, count in zip(size, counts, strict=True))
        yield [(Crop(np.array([x, y]), side), "far_faces") for y in ys for x in xs]
