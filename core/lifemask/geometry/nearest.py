"""The nearest point on a triangle mesh."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import area_normals, dot, squared_distances, unit
from lifemask.geometry.surface import SurfacePoints

if TYPE_CHECKING:
    from scipy.spatial import cKDTree

CANDIDATES = 24
FEW_PAIRS = 1_000_000  # of a point and a triangle; so many are compared in far less time than SciPy takes to load
BATCH = 4000  # points at a time, which bounds the memory


def nearest_in_triangles(points: FloatArray, corners: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Barycentric weights (..., 3) and squared distances (...) from (..., D) points to (..., 3, D) triangles."""
    first, second = corners[..., 1, :] - corners[..., 0, :], corners[..., 2, :] - corners[..., 0, :]
    offset = points - corners[..., 0, :]
    a, b, c, d, e = dot(first, first), dot(first, second), dot(second, second), dot(offset, first), dot(offset, second)
    tiny = 1e-40
    determinant = a * c - b * b + tiny
    u, v = np.stack([c * d - b * e, a * e - b * d]) / determinant
    inside = (u >= 0) & (v >= 0) & (u + v <= 1)
    across = np.clip((e - d + a - b) / (a - 2 * b + c + tiny), 0, 1)
    # The nearest point is the projection onto the plane, or lies on one of the three edges.
    u = np.stack([u * inside, np.clip(d / (a + tiny), 0, 1), 0 * u, 1 - across])
    v = np.stack([v * inside, 0 * v, np.clip(e / (c + tiny), 0, 1), across])
    squared = dot(offset, offset) + u * (a * u + 2 * b * v - 2 * d) + v * (c * v - 2 * e)
    best = squared.argmin(axis=0)[None]
    u, v, squared = (np.take_along_axis(values, best, axis=0)[0] for values in (u, v, squared))
    return np.stack([1 - u - v, u, v], axis=-1), np.maximum(squared, 0)


class Surface:
    """A mesh prepared for nearest-point queries."""

    def __init__(self, vertices: FloatArray, triangles: IntArray) -> None:
        self.vertices = vertices
        self.triangles = triangles
        self._normals = unit(area_normals(vertices, triangles))
        self._centres = vertices[triangles].mean(axis=1)

    @cached_property
    def _tree(self) -> "cKDTree":
        from scipy.spatial import cKDTree

        return cKDTree(self._centres)

    def _candidates(self, points: FloatArray) -> IntArray:
        count = min(CANDIDATES, len(self.triangles))
        if len(points) * len(self.triangles) > FEW_PAIRS:
            return self._tree.query(points, range(1, count + 1))[1]
        squared = squared_distances(points.astype(float), self._centres.astype(float))
        return squared.argpartition(count - 1, axis=1)[:, :count]

    def nearest(self, points: FloatArray, normals: FloatArray | None = None) -> tuple[SurfacePoints, FloatArray]:
        """The nearest surface points and the normals there. Given `normals`, prefers triangles that face that way."""
        batches = [slice(start, start + BATCH) for start in range(0, max(len(points), 1), BATCH)]
        found = (self._nearest(points[rows], None if normals is None else normals[rows]) for rows in batches)
        triangles, weights = map(np.concatenate, zip(*found, strict=True))
        return SurfacePoints(self.triangles[triangles], weights), self._normals[triangles]

    def _nearest(self, points: FloatArray, normals: FloatArray | None) -> tuple[IntArray, FloatArray]:
        candidates = self._candidates(points)
        weights, squared = nearest_in_triangles(points[:, None], self.vertices[self.triangles[candidates]])
        if normals is not None:
            squared = squared + squared.max(initial=0) * (dot(self._normals[candidates], normals[:, None]) < 0.2)
        best = np.arange(len(points)), squared.argmin(axis=1)
        return candidates[best], weights[best]
