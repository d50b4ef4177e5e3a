"""Stays on one person's face from frame to frame, and knows it again when it returns."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.strangers import compare_fits, fit_alone
from lifemask.fitting.terms import PosedHead
from lifemask.perception.faces import MAX_LEVELS, PLAUSIBLE, coincide, confirmed, find_faces
from lifemask.perception.networks import Networks
from lifemask.perception.observation import Observation
from lifemask.perception.photo import Photo
from lifemask.perception.regression import Regression, regress

EVERYONE = 100
GLANCE, SEARCH, RECHECK, FORGET = 1.0, 0.5, 0.2, 2.5  # seconds
THUMBNAIL = 12  # pixels
MAX_CHANGE = (0.0, 0.15), (0.3, 0.6)  # of a thumbnail's contrast, by the seconds that have passed
MAX_SLIP = 0.1  # of its side, beyond which a box is placed once more
FRESH, STILL = 0.14, 0.25  # the seconds, and the change of its thumbnail, up to which a box frames the face well enough
LEAST_LIKENESS = 0.55  # in one clip, a face is more like itself than in separate photos


@dataclass(frozen=True)
class Glimpse:
    """A face at one moment."""

    face: Regression
    time: float
    thumbnail: FloatArray  # with a mean of 0 and a length of 1

    @classmethod
    def of(cls, photo: Photo, face: Regression, time: float) -> "Glimpse":
        pixels = face.box.cut(photo, 8 * THUMBNAIL)
        small = cv2.resize(pixels, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA).astype(float)
        small -= small.mean()
        return cls(face, time, small / (np.linalg.norm(small) + 1e-9))

    def change(self, earlier: "Glimpse") -> float:
        return float(np.linalg.norm(self.thumbnail - earlier.thumbnail))

    def continues(self, earlier: "Glimpse") -> bool:
        allowed = np.interp(self.time - earlier.time, *MAX_CHANGE)
        return coincide(self.face.box, earlier.face.box) and bool(self.change(earlier) < allowed)


class Follower:
    """Whoever is in view beside the subject is someone else. Any other face must have the subject's shape."""

    def __init__(self, first: Glimpse, portraits: list[Observation], networks: Networks) -> None:
        self._last, self._portraits, self._networks = first, portraits, networks
        self._in_view, self._next_glance, self._next_search = True, 0.0, 0.0
        self._others: list[tuple[Glimpse, float]] = []  # each with the time when it may be examined again
        self.start, self.had_company = first.time, False

    def find(self, photo: Photo, time: float) -> Regression | None:
        """The subject in the next frame."""
        if self._in_view and self._is_still(photo, time):
            return self._last.face
        found = self._in_last_place(photo, time) if self._in_view else None
        if not (found and found.continues(self._last)):
            found = self._search(photo, time, found)
        elif time >= self._next_glance:
            self._note_bystanders(self._everyone(photo, time, 1), found)
        self._last, self._in_view = found or self._last, found is not None
        return found.face if found else None

    def _is_still(self, photo: Photo, time: float) -> bool:
        last = self._last
        return time - last.time < FRESH and Glimpse.of(photo, last.face, time).change(last) < STILL

    def _in_last_place(self, photo: Photo, time: float) -> Glimpse | None:
        regressor, box = self._networks["regressor"], self._last.face.box
        face = regress(regressor, photo, box)
        if face.presence < PLAUSIBLE or np.linalg.norm(face.box.centre - box.centre) > MAX_SLIP * box.side:
            face = regress(regressor, photo, face.box)
        return Glimpse.of(photo, face, time) if confirmed(photo, self._networks, face) else None

    def _search(self, photo: Photo, time: float, changed: Glimpse | None) -> Glimpse | None:
        """`changed` is a face in the last place that looks different, which the detectors may miss."""
        if thorough := time >= self._next_search:
            self._next_search = time + SEARCH
        everyone, place = self._everyone(photo, time, MAX_LEVELS if thorough else 1), self._last.face.box.centre
        if changed and not any(coincide(changed.face.box, one.face.box) for one in everyone):
            everyone.append(changed)
        for one in sorted(everyone, key=lambda one: np.linalg.norm(one.face.box.centre - place)):
            due = max((due for other, due in self._others if one.continues(other)), default=time)
            if due <= time and self._is_subject(photo, one.face):
                self._note_bystanders(everyone, one)
                return one
            self._note(one, due if due > time else time + RECHECK)
        return None

    def _everyone(self, photo: Photo, time: float, levels: int) -> list[Glimpse]:
        turn = round(self._portraits[0].face.box.angle / (np.pi / 2)) % 4 * np.pi / 2
        return [Glimpse.of(photo, face, time) for face in find_faces(photo, self._networks, EVERYONE, (turn,), levels)]

    def _note_bystanders(self, everyone: list[Glimpse], subject: Glimpse) -> None:
        self._next_glance = subject.time + GLANCE
        self._others = [(other, due) for other, due in self._others if not coincide(other.face.box, subject.face.box)]
        for one in everyone:
            if not coincide(one.face.box, subject.face.box):
                self._note(one, np.inf)
                self.had_company = True

    def _note(self, one: Glimpse, due: float) -> None:
        recent = [(other, its) for other, its in self._others if one.time - other.time < FORGET]
        self._others = [(other, its) for other, its in recent if not coincide(other.face.box, one.face.box)]
        self._others.append((one, due))

    def _is_subject(self, photo: Photo, face: Regression) -> bool:
        likeness, _ = compare_fits([fit_alone(Observation(photo, face, self._networks)), *self._known])
        return bool(likeness[0, 1:].max() > LEAST_LIKENESS)

    @cached_property
    def _known(self) -> list[PosedHead]:
        return [fit_alone(seen) for seen in self._portraits]
