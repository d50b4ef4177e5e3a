"""Everything that later stages know about one face in one photo."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lifemask.arrays import ByteArray, FloatArray
from lifemask.errors import LifemaskError
from lifemask.perception.boundaries import Ridge, find_ridge
from lifemask.perception.dense import Dense, look_densely
from lifemask.perception.edges import EdgeMap, find_edges
from lifemask.perception.framing import head_crop
from lifemask.perception.landmarks import Landmarks, confirmed_landmarks
from lifemask.perception.networks import Networks
from lifemask.perception.photo import Photo
from lifemask.perception.regression import Regression

# An RGB picture and a (left, top, right, bottom) box -> the classic 68 points, with the jaw's on the visible outline.
Landmarker = Callable[[ByteArray, FloatArray], FloatArray]
LANDMARKER_SIZE = 384


@dataclass(frozen=True)
class Observation:
    """Each part is computed when first asked for, since not every method needs it."""

    photo: Photo
    face: Regression
    networks: Networks
    landmarker: Landmarker | None = None
    pins_alone: bool = False  # a user placed `face`, and the networks are not asked about its shape

    @cached_property
    def dense(self) -> Dense:
        return look_densely(self.networks["dense"], self.photo, head_crop(self.face.marks))

    @cached_property
    def landmarks(self) -> Landmarks | None:
        return confirmed_landmarks(self.photo, self.dense)

    @cached_property
    def edges(self) -> EdgeMap:
        return find_edges(self.photo, self.dense.crop)

    @cached_property
    def ridge(self) -> Ridge:
        """The occluding contour as a hard edge."""
        return find_ridge(self.dense.contour, self.dense.crop)

    @cached_property
    def outside_landmarks(self) -> FloatArray | None:
        """The landmarker's, which is shown the face upright."""
        if self.landmarker is None:
            return None
        crop = self.face.box.scaled(2)
        box = LANDMARKER_SIZE * np.array([0.25, 0.25, 0.75, 0.75])
        found = np.asarray(self.landmarker(crop.cut(self.photo, LANDMARKER_SIZE), box), float)
        if found.shape != (68, 2) or not np.isfinite(found).all():
            raise LifemaskError(f"A landmarker must return (68, 2) finite pixel positions, not {found.shape}.")
        return crop.to_photo(found / LANDMARKER_SIZE)
