"""Which identities are likely: the model's own spreads, with room for how photos differ, and at the mean's size.

In photos, eyes and lips are found a little off their places on the mean head. The model's correlations would turn that
into depth, so that a face came out 2 mm deeper from the front than from the side. The way in which photographed faces
differ on average is therefore cheap to follow.

No photo shows size. Left free, the head shrinks by up to a fifth, since on a small head every difference from the mean
and every expression takes fewer millimetres.
"""

from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.photographed import photographed_shape
from lifemask.model.morphable import MorphableModel

SIZE_SPREAD = 0.005


@lru_cache(maxsize=4)
def identity_precision(model: MorphableModel, fitted: MorphableModel | None = None) -> FloatArray:
    """(K, K), for the energy c' precision c / 2. The `fitted` model may have further modes after this one's."""
    fitted = fitted or model
    marks = model.landmarks.on(model.mean)
    outward = marks - marks.mean(axis=0)
    growth = np.tensordot(outward, model.landmarks.on(fitted.identity), 2) / np.square(outward).sum()
    usual = np.pad(photographed_shape(model, "rest"), (0, len(growth) - model.identity.shape[2]))
    return (
        np.eye(len(growth)) - np.outer(usual, usual) / (1 + usual @ usual) + np.outer(growth, growth) / SIZE_SPREAD**2
    )
