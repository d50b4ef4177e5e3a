"""Finds the faces in a photo: a cheap look first, and turned and closer looks only when that is not enough."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.perception.crop import Crop
from lifemask.perception.detection import Detection, detect
from lifemask.perception.landmarks import Landmarks, locate_landmarks
from lifemask.perception.photo import Photo

TURNS = tuple(np.pi / 2 * quarter for quarter in (0, 1, 3, 2))
# Presence, in the landmark network's log odds. A sure face ends the search. A faint one, such as a profile, counts
# only in the whole upright photo and when there is no better: the more windows we try, the more false ones turn up.
SURE, LIKELY, FAINT = 14.0, 9.0, 2.0
SURE_SCORE = 0.7
SMALL_FACE = 0.1  # of its window; beside one this small there may be others that the detector has missed
SMALLEST_WINDOW = 400  # pixels
MAX_LEVELS = 5


@dataclass(frozen=True, eq=False)
class _Face:
    landmarks: Landmarks
    score: float  # the detector's

    @property
    def sure(self) -> bool:
        return self.score > SURE_SCORE and self.landmarks.presence > SURE

    @property
    def merit(self) -> float:
        return self.score * self.landmarks.presence


def find_faces(photo: Photo, wanted: int = 1) -> list[Landmarks]:
    """Every face found on the way to `wanted` of them, largest first."""
    faces: list[_Face] = []
    turns = TURNS
    for level, windows in enumerate(_levels(photo)):
        for turn in turns:
            least = LIKELY if level or turn else FAINT
            for window, detector in windows:
                for detection in detect(photo, Crop(window.centre, window.side, turn), detector):
                    faces = _with_detection(photo, faces, detection, least)
            if any(face.sure for face in faces):
                turns = (turn,)  # the rest of the photo lies the same way
                break
        likely = [face for face in faces if face.landmarks.presence > LIKELY]
        if len(likely) >= wanted and max(face.landmarks.box.side for face in likely) > SMALL_FACE * windows[0][0].side:
            break
    largest = max((face.landmarks.box.side for face in likely), default=0)
    # A clear bystander must not displace a subject in profile.
    kept = [face.landmarks for face in faces if face in likely or face.landmarks.box.side > 1.5 * largest]
    return sorted(kept, key=lambda marks: -marks.box.side)


def face_in_box(photo: Photo, box: FloatArray) -> Landmarks:
    """The landmarks in a rough, upright (left, top, right, bottom) box."""
    return _examine(photo, Crop.around(box.reshape(2, 2), 0))


def _examine(photo: Photo, box: Crop) -> Landmarks:
    return locate_landmarks(photo, locate_landmarks(photo, box).box)


def _with_detection(photo: Photo, faces: list[_Face], detection: Detection, least: float) -> list[_Face]:
    """Adds the face if the landmark network confirms it, keeping the better of two finds in one place."""
    if any(face.sure and _coincide(face.landmarks.box, detection.box) for face in faces):
        return faces
    new = _Face(_examine(photo, detection.box), detection.score)
    rivals = [face for face in faces if _coincide(face.landmarks.box, new.landmarks.box)]
    if new.landmarks.presence < least or any(rival.merit >= new.merit for rival in rivals):
        return faces
    return [face for face in faces if face not in rivals] + [new]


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
