"""Smooth interpolation of a few points' motion."""

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.geometry.mesh import one_in_each_cell, squared_distances

WIDTH = 0.009  # metres over which an anchor drags its surroundings along
SLACK = 0.15


def closeness(points: FloatArray, anchors: FloatArray, width: float = WIDTH) -> FloatArray:
    """(P, A) Gaussian kernel."""
    return np.exp((squared_distances(points, anchors) / (-2 * width**2)).clip(-30).astype(np.float32))


def spread_shifts(anchors: FloatArray, shifts: FloatArray, points: FloatArray) -> FloatArray:
    """Carries the (A, D) shifts of (A, 3) anchors to (P, 3) points, by Gaussian radial basis functions."""
    system = closeness(anchors, anchors) + SLACK * np.eye(len(anchors))
    return closeness(points, anchors) @ np.linalg.solve(system, shifts)


def smooth_fields(places: FloatArray, width: float, count: int) -> tuple[FloatArray, FloatArray]:
    """The leading fields of a Gaussian process of unit spread over the places, as bumps: centres and (A, N) heights."""
    centres = places[one_in_each_cell(places, 0.7 * width)]  # where points crowd, they would draw the fields there
    strengths, mixes = np.linalg.eigh(closeness(centres, centres, width).astype(float))
    return centres, mixes[:, -count:] / np.sqrt(strengths[-count:])


def along_each_axis(fields: FloatArray) -> FloatArray:
    """(V, N) -> (V, 3, 3N) modes."""
    return (np.eye(3, dtype=np.float32)[:, :, None] * fields[:, None, None]).reshape(len(fields), 3, -1)


def local_means(anchors: FloatArray, values: FloatArray, points: FloatArray, width: float) -> FloatArray:
    """At each point, the mean of the anchors' (A, D) values, weighted by closeness."""
    weights = closeness(points, anchors, width)
    return weights @ values / weights.sum(axis=1, keepdims=True)
