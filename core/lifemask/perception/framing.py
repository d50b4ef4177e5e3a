"""The crops that our networks expect, given (68, 3) landmarks: pixels, and nearness to the camera in pixels."""

from functools import cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.geometry.rigid import Similarity
from lifemask.model.storage import embedded_model
from lifemask.perception.crop import Crop

Y_UP = np.array([1.0, -1.0, 1.0])
FACE_MARGIN = 1.4
HEAD_CENTRE, HEAD_SIDE = np.array([0, 0.133, 0.085]), 0.285  # metres, on the mean head


@cache
def _mean_marks() -> FloatArray:
    model = embedded_model()
    return model.landmarks.on(model.mean)


def head_crop(marks: FloatArray) -> Crop:
    """The whole head, upright."""
    placed = Similarity.between(_mean_marks(), marks * Y_UP)
    return Crop(
        placed(HEAD_CENTRE)[:2] * Y_UP[:2], HEAD_SIDE * placed.scale, float(np.arctan2(*placed.rotation[:2, 1]))
    )


def face_box(marks: FloatArray) -> Crop:
    """The square around the landmarks, upright."""
    return Crop.around(marks[:, :2], head_crop(marks).angle)
