"""Where on the head beards, brows and bare skin are found."""

from functools import cache

import numpy as np
from scipy.spatial.distance import cdist

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import smoothstep
from lifemask.model.morphable import MorphableModel
from lifemask.perception import landmark_sets as sets


@cache
def zones(model: MorphableModel) -> dict[str, FloatArray]:
    """(V,) memberships from 0 to 1."""
    regions, (x, y, z) = model.regions, model.mean.T
    marks, dense = model.landmarks.on(model.mean), model.dense.on(model.mean)

    def near(landmarks: IntArray, reach: float) -> FloatArray:
        gaps = cdist(model.mean, dense[sets.among_features(landmarks).ravel()]).min(axis=1)
        return smoothstep(1.3 * reach, 0.7 * reach, gaps)

    mouth = np.maximum(regions["lips"], regions["exterior"] < 0.5)
    beard_line = marks[33, 1] - 0.003 - 0.25 * np.abs(x) + 7 * x**2
    beard = smoothstep(0.004, -0.006, y - beard_line) * smoothstep(0.055, 0.075, z) * smoothstep(0.015, 0.035, y)
    eyes, brows = near(np.r_[sets.UPPER_LIDS, sets.LOWER_LIDS], 0.009), near(sets.BROWS, 0.006)
    features = np.max([eyes, brows, mouth, near(sets.NOSE_WINGS[:, :3], 0.006)], axis=0)
    return {
        "beard": beard * (1 - mouth) * (1 - regions["ears"]),
        "brows": brows,
        "features": features,
        "cheeks": regions["face"] * (1 - features) * (1 - beard) * (y < marks[36, 1]) * (np.abs(x) < 0.05),
        "upper": smoothstep(-0.005, 0.005, np.maximum(y - marks[19, 1], np.abs(x) - 0.06)) * (1 - beard),
    }


@cache
def solid_triangles(model: MorphableModel) -> IntArray:
    """All that a picture shows of a head; lashes are too fine."""
    return model.topology.triangles_of("skin", "eyes", "teeth", "tongue")
