"""Lets the surface leave the linear model: smooth fields, not symmetric, that the solver treats as further modes."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.manners import with_real_manners
from lifemask.geometry.warp import along_each_axis, closeness, smooth_fields
from lifemask.model.morphable import MorphableModel

# A Gaussian process (Lüthi et al. 2018): the metres over which it varies and its spread in metres, cut to some fields.
WIDTH, SPREAD, FIELDS = 0.03, 0.001, 16


@dataclass(frozen=True)
class Correction:
    """A sum of Gaussian bumps over the mean head."""

    centres: FloatArray  # (A, 3) metres
    heights: FloatArray  # (A, N)
    width: float

    @classmethod
    def saved_in(cls, fit: dict[str, Any]) -> "Correction | None":
        if not (fields := fit.get("correction")):
            return None
        return cls(np.array(fields["centres"], float), np.array(fields["heights"], float), fields["width"])

    def at(self, points: FloatArray) -> FloatArray:
        """(P, N) at points of the mean head."""
        return closeness(points, self.centres, self.width) @ self.heights


@lru_cache(maxsize=4)
def _fields(model: MorphableModel) -> Correction:
    """Each moves the vertices along any of the three axes. They fade away from the face."""
    face = model.dense.on(model.mean)[model.dense.on(model.regions["face"]) > 0.5]
    centres, heights = smooth_fields(face, WIDTH, FIELDS)
    return Correction(centres, SPREAD * heights, WIDTH)


@lru_cache(maxsize=4)
def _at_vertices(model: MorphableModel) -> FloatArray:
    return _fields(model.working).at(model.mean)


def corrected(model: MorphableModel, coefficients: FloatArray) -> FloatArray:
    """(V, 3) the model's head, for its own coefficients or those of `pliable(model.working)`."""
    own, beyond = np.split(coefficients, [model.identity.shape[2]])
    return model.shape(own) + (_at_vertices(model) @ beyond.reshape(3, -1).T if len(beyond) else 0)


@lru_cache(maxsize=4)
def pliable(model: MorphableModel) -> MorphableModel:
    """The model with the fields after its own modes, and with expressions as real faces make them."""
    modes = along_each_axis(_at_vertices(model))
    identity = np.concatenate([model.identity, modes], axis=2, dtype=np.float32)
    return replace(model, identity=identity, expressions=with_real_manners(model))


def coefficients_of(model: MorphableModel, identity: FloatArray, correction: Correction | None) -> FloatArray:
    """The way back from a saved fit."""
    if correction is None:
        return identity
    model = model.working
    return np.append(identity, np.linalg.lstsq(_at_vertices(model), correction.at(model.mean), rcond=None)[0].T)


def correction_of(model: MorphableModel, coefficients: FloatArray) -> Correction | None:
    """What coefficients of `pliable(model)` add to the model's own head. None for those of the model itself."""
    beyond = coefficients[model.identity.shape[2] :]
    return replace(fields := _fields(model), heights=fields.heights @ beyond.reshape(3, -1).T) if len(beyond) else None
