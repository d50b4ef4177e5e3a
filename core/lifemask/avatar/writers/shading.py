"""Normals and tangents for files: of length 1 everywhere, even where faces or UVs have no area."""

import numpy as np

from lifemask.arrays import BoolArray, FloatArray, IntArray
from lifemask.geometry.mesh import area_normals, dot, unit

FORWARD = np.array([[0], [0], [1]], np.float32)
LEAST_AREA = 1e-15  # square metres


class Normals:
    def __init__(self, vertices: FloatArray, triangles: IntArray) -> None:
        self._vertices, self._corners = vertices.astype(np.float32), np.ascontiguousarray(triangles.T, np.intp)
        self._faces = area_normals(self._vertices, triangles).T
        self._sums = self._summed(self._faces, self._corners)
        self._rest = _directions(self._sums, FORWARD)
        self.at_rest = self._rest.T  # (V, 3); the others are (3, N), which NumPy is faster with

    def change(self, offsets: FloatArray, moved: BoolArray) -> FloatArray:
        """(V, 3) by which the offsets of these vertices change the normals. Most keys move few triangles."""
        (faces,) = moved.take(self._corners).any(axis=0).nonzero()
        corners = self._corners.take(faces, axis=1)
        growth = area_normals(self._vertices + offsets, corners.T).T - self._faces.take(faces, axis=1)
        x, y, z = _directions(self._sums + self._summed(growth, corners), self._rest) - self._rest
        return np.column_stack([x, y, z])

    def _summed(self, faces: FloatArray, corners: IntArray) -> FloatArray:
        sums = [np.bincount(corners.ravel(), axis, len(self._vertices)) for axis in np.tile(faces, 3)]
        return np.array(sums, np.float32)


def _directions(sums: FloatArray, otherwise: FloatArray) -> FloatArray:
    lengths = np.sqrt(np.square(sums).sum(axis=0))
    return np.where(lengths > LEAST_AREA, sums / np.maximum(lengths, LEAST_AREA), otherwise)


def tangents(vertices: FloatArray, normals: FloatArray, uvs: FloatArray, triangles: IntArray) -> FloatArray:
    """(V, 4): the way that u grows, and the sign that makes normal x tangent the way that v grows."""
    (a, b), (p, q) = (values[triangles.T[1:]] - values[triangles[:, 0]] for values in (vertices, uvs))
    signs = np.sign(p[:, :1] * q[:, 1:] - p[:, 1:] * q[:, :1])
    faces = signs * np.hstack([unit(a * q[:, 1:] - b * p[:, 1:]), np.ones_like(signs)])
    sums = np.stack([np.bincount(triangles.ravel(), axis.repeat(3), len(vertices)) for axis in faces.T], axis=1)
    along = sums[:, :3] - dot(sums[:, :3], normals)[:, None] * normals
    any_way = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    along = np.where(dot(along, along)[:, None] > 1e-8, along, any_way)
    return np.column_stack([unit(along), np.where(sums[:, 3] < 0, -1, 1)])
