"""How real faces in photos differ from a model's, on average. scripts/calibrate_photos.py measures it."""

import json
from functools import cache, lru_cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.model.morphable import MorphableModel, blend
from lifemask.model.storage import embedded_model
from lifemask.resources import ASSETS

PATH = ASSETS / "photographed.json"
TRANSFER_SPREAD = 0.001  # metres


@cache
def photographed() -> dict[str, FloatArray]:
    """The skin's (512, 3) `tints` at the dense points, and shapes as coefficients of the embedded head.

    `rest` is the face's. `smile` and `jaw` are what those expressions do at full strength beyond their keys, and `turn`
    is what a photo from the side gives beyond one from the front. The rows of `scatter` are the ways in which one
    person's photos disagree.
    """
    return {name: np.array(values) for name, values in json.loads(PATH.read_text()).items()}


def photographed_shape(model: MorphableModel, name: str) -> FloatArray:
    """This model's coefficients for the same offsets of the dense points."""
    ours, shape = embedded_model(), photographed()[name]
    return (
        shape
        if model.name == ours.name and len(shape) == model.identity.shape[2]
        else nearest_identity(model, ours.dense.on(blend(ours.identity, shape)))
    )


def nearest_identity(model: MorphableModel, offsets: FloatArray) -> FloatArray:
    """The likeliest coefficients for these (512, 3) offsets of the dense points."""
    return _projection(model) @ offsets.ravel()


@lru_cache(maxsize=4)
def _projection(model: MorphableModel) -> FloatArray:
    basis = model.dense.on(model.identity).reshape(3 * len(model.dense), -1).astype(float)
    return np.linalg.solve(basis.T @ basis + TRANSFER_SPREAD**2 * np.eye(basis.shape[1]), basis.T)
