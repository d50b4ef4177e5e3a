"""Which identities are likely: the model's own spreads, with the face held at the mean's size.

No photo shows size. Left free, the head shrinks by up to a fifth, since on a small head every difference from the mean
and every expression takes fewer millimetres.
"""

from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.model.morphable import MorphableModel

SIZE_SPREAD = 0.005


@lru_cache(maxsize=4)
def identity_precision(model: MorphableModel) -> FloatArray:
    """(K, K), for the energy c' precision c / 2."""
    marks = model.landmarks.on(model.mean)
    outward = marks - marks.mean(axis=0)
    growth = np.tensordot(outward, model.landmarks.on(model.identity), 2) / np.square(outward).sum()
    return np.eye(len(growth)) + np.outer(growth, growth) / SIZE_SPREAD**2
