"""Smooth interpolation of a few points' motion."""

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.geometry.mesh import dot

WIDTH = 0.009  # metres over which an anchor drags its surroundings along
SLACK = 0.15


def spread_shifts(anchors: FloatArray, shifts: FloatArray, points: FloatArray) -> FloatArray:
    """Carries the (A, D) shifts of (A, 3) anchors to (P, 3) points, by Gaussian radial basis functions."""

    def closeness(places: FloatArray) -> FloatArray:
        squared = dot(places, places)[:, None] + dot(anchors, anchors) - 2 * places @ anchors.T
        return np.exp((squared / (-2 * WIDTH**2)).clip(-30).astype(np.float32))

    return closeness(points) @ np.linalg.solve(closeness(anchors) + SLACK * np.eye(len(anchors)), shifts)
