"""Smiles as real faces make them. They lift and flatten the lips far more than the smile keys do.

The solver works with those, or the difference would stay in the neutral mouth.
"""

from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.photographed import photographed_shape
from lifemask.geometry.mesh import smoothstep
from lifemask.model.morphable import MorphableModel, blend

STILL_LANDMARKS = np.array([27, 28, 36, 39, 42, 45])
COMPANIONS = ("mouthSmile", "mouthUpperUp", "cheekSquint")  # the keys that come nearest to such a smile


def with_real_smiles(model: MorphableModel) -> FloatArray:
    """The model's (V, 3, E) keys."""
    keys = model.expressions.copy()
    for side, offsets in _beyond_the_keys(model).items():
        keys[:, :, model.expression_names.index(f"mouthSmile{side}")] += offsets
    return keys


def in_plain_keys(model: MorphableModel, weights: FloatArray) -> FloatArray:
    """Weights for the keys with real smiles -> weights for the model's own."""
    return weights + _companions(model) @ weights


@lru_cache(maxsize=4)
def _companions(model: MorphableModel) -> FloatArray:
    names, mixes = model.expression_names, np.zeros((len(model.expression_names),) * 2)
    for side, offsets in _beyond_the_keys(model).items():
        columns = [names.index(name + side) for name in COMPANIONS]
        keys = model.dense.on(model.expressions[:, :, columns]).reshape(-1, len(columns))
        mixes[columns, columns[0]] = np.linalg.lstsq(keys, model.dense.on(offsets).ravel(), rcond=None)[0].clip(0)
    return mixes


def _beyond_the_keys(model: MorphableModel) -> dict[str, FloatArray]:
    offsets = blend(model.identity, photographed_shape(model, "smile"))
    offsets -= model.landmarks[STILL_LANDMARKS].on(offsets).mean(axis=0)
    left = smoothstep(-0.01, 0.01, model.mean[:, :1])
    return {"Left": left * offsets, "Right": (1 - left) * offsets}
