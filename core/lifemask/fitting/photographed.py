"""How real faces in photos differ from a model's, on average. scripts/calibrate_photos.py measures it."""

import json
from functools import cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.model.morphable import MorphableModel, blend
from lifemask.model.storage import embedded_model
from lifemask.resources import ASSETS

PATH = ASSETS / "photographed.json"
TRANSFER_SPREAD = 0.0003  # metres


@cache
def photographed() -> dict[str, FloatArray]:
    """The skin's (512, 3) `tints` at the dense points, and two shapes as coefficients of the embedded head.

    `rest` is the face's, and `smile` is what a full smile does beyond the two smile keys.
    """
    return {name: np.array(values) for name, values in json.loads(PATH.read_text()).items()}


def photographed_shape(model: MorphableModel, name: str) -> FloatArray:
    """This model's coefficients for the same offsets of the dense points."""
    ours = embedded_model()
    if model is ours:
        return photographed()[name]
    offsets = ours.dense.on(blend(ours.identity, photographed()[name])).ravel()
    basis = model.dense.on(model.identity).reshape(len(offsets), -1).astype(float)
    return np.linalg.solve(basis.T @ basis + TRANSFER_SPREAD**2 * np.eye(basis.shape[1]), basis.T @ offsets)
