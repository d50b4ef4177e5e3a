"""Chooses the points that the dense network finds. After running it, rebuild the head and train that network anew."""

import numpy as np
from scipy.spatial.distance import cdist

from head.model import write_points
from head.skin import MIRROR
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel
from lifemask.model.storage import embedded_model
from lifemask.model.symmetry import twins
from lifemask.perception.landmark_sets import FEATURES

COUNT = 512


def choose(model: MorphableModel) -> SurfacePoints:
    """The features' points, then mirrored pairs of vertices spread evenly: closest on the face, ears and nose."""
    features, regions = model.tracked[FEATURES], model.regions
    nose = np.linalg.norm(model.mean - model.landmarks.on(model.mean)[30], axis=1) < 0.028
    density = (0.3 + 0.7 * regions["face"] + 0.45 * regions["ears"] + 0.4 * nose) * (regions["exterior"] > 0.99)
    density *= (regions["margins"] < 0.1) & (model.mean[:, 1] > -0.005)
    opposite, chosen = twins(model), list[int]()
    gaps = cdist(model.mean, features.on(model.mean)).min(axis=1)
    while (room := COUNT - len(features) - len(chosen)) > 0:
        vertex = int(np.argmax(gaps * density * ((room > 1) | (opposite == np.arange(len(gaps))))))
        chosen += sorted({vertex, opposite[vertex]})
        gaps = np.minimum(gaps, cdist(model.mean, model.mean[vertex] * [np.ones(3), MIRROR]).min(axis=1))
    corners = np.vstack([features.corners, np.repeat(chosen, 3).reshape(-1, 3)])
    return SurfacePoints(corners, np.vstack([features.weights, np.tile([1.0, 0, 0], (len(chosen), 1))]))


if __name__ == "__main__":
    write_points("dense", choose(embedded_model()))
