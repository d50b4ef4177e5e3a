"""Finds where on the head a set of 2D landmarks lies."""

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.nearest import nearest_in_triangles
from lifemask.geometry.surface import SurfacePoints


def place_landmarks(observed: FloatArray, projected: FloatArray, triangles: IntArray) -> SurfacePoints:
    """The surface points that follow (N, P, 2) landmarks most closely, given the (N, V, 2) projected vertices.

    Both are scaled by each picture's weight. A point's whole track is one vector, so this is a nearest-point search.
    """
    tracks, paths = (np.moveaxis(points, 0, 1).reshape(points.shape[1], -1) for points in (observed, projected))
    used = np.unique(triangles)
    distances = np.sum(paths[used] ** 2, axis=1) - 2 * tracks @ paths[used].T
    corners, weights = [], []
    for track, row in zip(tracks, distances, strict=True):
        around = triangles[np.isin(triangles, used[row.argsort()[:4]]).any(axis=1)]
        shares, squared = nearest_in_triangles(track, paths[around])
        corners.append(around[squared.argmin()])
        weights.append(shares[squared.argmin()])
    return SurfacePoints(np.array(corners), np.array(weights))


def with_mirror_images(
    observed: FloatArray, projected: FloatArray, twins: IntArray, vertex_twins: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Doubles the pictures, so that the placement comes out symmetric."""
    flip = np.array([-1, 1])
    return np.vstack([observed, observed[:, twins] * flip]), np.vstack([projected, projected[:, vertex_twins] * flip])
