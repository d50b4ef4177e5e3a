"""Smiles and open jaws as real faces make them, which is not quite as the keys do.

The solver works with those, or the difference would stay in the neutral head: a drooping mouth, a long chin.
"""

from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.photographed import photographed_shape
from lifemask.geometry.mesh import smoothstep
from lifemask.model.morphable import MorphableModel, blend

STILL_LANDMARKS = np.array([27, 28, 36, 39, 42, 45])


def with_real_manners(model: MorphableModel) -> FloatArray:
    """The model's (V, 3, E) keys."""
    keys = model.expressions.copy()
    for name, offsets in beyond_the_keys(model).items():
        keys[:, :, model.expression_names.index(name)] += offsets
    return keys


@lru_cache(maxsize=4)
def beyond_the_keys(model: MorphableModel) -> dict[str, FloatArray]:
    shapes = (blend(model.identity, photographed_shape(model, name)) for name in ("smile", "jaw"))
    smile, jaw = (offsets - model.landmarks[STILL_LANDMARKS].on(offsets).mean(axis=0) for offsets in shapes)
    left = smoothstep(-0.01, 0.01, model.mean[:, :1])
    beyond = {"mouthSmileLeft": left * smile, "mouthSmileRight": (1 - left) * smile, "jawOpen": jaw}
    return {name: offsets for name, offsets in beyond.items() if name in model.expression_names}
