"""What lies opposite what, on a mirror-symmetric head."""

import numpy as np
from scipy.spatial import cKDTree

from lifemask.arrays import IntArray
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel


def twins(model: MorphableModel, points: SurfacePoints | None = None) -> IntArray:
    """Each point's twin among the others, or each vertex's."""
    # With the jaw dropped, a point on one lip cannot be taken for the other lip's.
    places = model.mean + model.expressions[:, :, model.expression_names.index("jawOpen")] / 2
    places = places if points is None else points.on(places)
    return cKDTree(places).query(places * [-1, 1, 1])[1]


def opposite_keys(names: tuple[str, ...]) -> IntArray:
    swapped = [name.replace("Left", "*").replace("Right", "Left").replace("*", "Right") for name in names]
    return np.array([names.index(name) for name in swapped])
