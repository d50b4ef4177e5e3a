"""Smiles and open jaws as real faces make them, which is not quite as the keys do.

The solver works with those, or the difference would stay in the neutral head: a drooping mouth, a long chin.
"""

from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.photographed import photographed_shape
from lifemask.geometry.mesh import smoothstep
from lifemask.model.morphable import MorphableModel, blend
from lifemask.model.storage import embedded_model

STILL_LANDMARKS = np.array([27, 28, 36, 39, 42, 45])
SAME_KEY = 0.35  # of its travel, which allows for a model that is tilted or of another size


def with_real_manners(model: MorphableModel) -> FloatArray:
    """The model's (V, 3, E) keys."""
    keys = model.expressions.copy()
    for name, offsets in beyond_the_keys(model).items():
        keys[:, :, model.expression_names.index(name)] += offsets
    return keys


@lru_cache(maxsize=4)
def beyond_the_keys(model: MorphableModel) -> dict[str, FloatArray]:
    """(V, 3) by key, for a model on the embedded head's mesh. Another maker's own key lacks nothing."""
    ours = embedded_model()
    shapes = (blend(ours.identity, photographed_shape(ours, name)) for name in ("smile", "jaw"))
    smile, jaw = (offsets - ours.landmarks[STILL_LANDMARKS].on(offsets).mean(axis=0) for offsets in shapes)
    left = smoothstep(-0.01, 0.01, ours.mean[:, :1])
    beyond = {"mouthSmileLeft": left * smile, "mouthSmileRight": (1 - left) * smile, "jawOpen": jaw}

    def is_ours(name: str) -> bool:
        key, our_key = (one.expressions[:, :, one.expression_names.index(name)] for one in (model, ours))
        return np.abs(key - our_key).max() < SAME_KEY * np.abs(our_key).max()

    return {name: offsets for name, offsets in beyond.items() if is_ours(name)}
