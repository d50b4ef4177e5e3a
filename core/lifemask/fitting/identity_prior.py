"""Which identities are likely: the model's own spreads, adjusted to how photos mislead, and at the mean's size.

In photos, eyes and lips are found a little off their places on the mean head. The model's correlations would turn that
into depth, so that a face came out 2 mm deeper from the front than from the side. The way in which photographed faces
differ on average is therefore cheap to follow, and the way in which front and side still disagree is dear.

No photo shows size. Left free, the head shrinks by up to a fifth, since on a small head every difference from the mean
and every expression takes fewer millimetres.
"""

from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.photographed import photographed_shape
from lifemask.geometry.mesh import unit
from lifemask.model.morphable import MorphableModel

SIZE_SPREAD, TURN_SPREAD = 0.005, 0.2


@lru_cache(maxsize=4)
def identity_precision(model: MorphableModel, fitted: MorphableModel | None = None) -> FloatArray:
    """(K, K), for the energy c' precision c / 2. The `fitted` model may have further modes after this one's."""
    fitted = fitted or model
    marks = model.landmarks.on(model.mean)
    outward = marks - marks.mean(axis=0)
    growth = np.tensordot(outward, model.landmarks.on(fitted.identity), 2) / np.square(outward).sum()
    further = len(growth) - model.identity.shape[2]
    rest, turn = (np.pad(photographed_shape(model, name), (0, further)) for name in ("rest", "turn"))
    covariance = np.eye(len(growth)) + np.outer(rest, rest) - (1 - TURN_SPREAD**2) * np.outer(unit(turn), unit(turn))
    return np.linalg.inv(covariance) + np.outer(growth, growth) / SIZE_SPREAD**2
