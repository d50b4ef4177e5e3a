"""One pass of the regressor over a face box."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.perception.crop import Crop
from lifemask.perception.framing import FACE_MARGIN, face_box
from lifemask.perception.networks import Network
from lifemask.perception.photo import Photo


@dataclass(frozen=True, eq=False)
class Regression:
    marks: FloatArray  # (68, 3) pixels, and nearness to the camera in pixels
    presence: float  # log odds that the crop framed an upright face
    model_name: str
    coefficients: tuple[FloatArray, ...]  # that model's identity and expression, if it is one of ours

    @cached_property
    def box(self) -> Crop:
        return face_box(self.marks)


def regress(net: Network, photo: Photo, box: Crop) -> Regression:
    crop = box.scaled(FACE_MARGIN)
    marks, presence, _, *coefficients = (output[0] for output in net(crop.cut(photo, net.resolution)))
    marks = np.column_stack([crop.to_photo(marks[:, :2]), marks[:, 2] * crop.side])
    return Regression(marks, float(presence), net.metadata["model"], tuple(coefficients))
