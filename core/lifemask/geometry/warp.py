"""Smooth interpolation of a few points' motion."""

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.geometry.mesh import squared_distances

WIDTH = 0.009  # metres over which an anchor drags its surroundings along
SLACK = 0.15


def closeness(points: FloatArray, anchors: FloatArray, width: float = WIDTH) -> FloatArray:
    """(P, A) Gaussian kernel."""
    return np.exp((squared_distances(points, anchors) / (-2 * width**2)).clip(-30).astype(np.float32))


def spread_shifts(anchors: FloatArray, shifts: FloatArray, points: FloatArray) -> FloatArray:
    """Carries the (A, D) shifts of (A, 3) anchors to (P, 3) points, by Gaussian radial basis functions."""
    system = closeness(anchors, anchors) + SLACK * np.eye(len(anchors))
    return closeness(points, anchors) @ np.linalg.solve(system, shifts)


def local_means(anchors: FloatArray, values: FloatArray, points: FloatArray, width: float) -> FloatArray:
    """At each point, the mean of the anchors' (A, D) values, weighted by closeness."""
    weights = closeness(points, anchors, width)
    return weights @ values / weights.sum(axis=1, keepdims=True)
