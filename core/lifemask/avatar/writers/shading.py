"""Normals and tangents for files: of length 1 everywhere, even where faces or UVs have no area."""

import numpy as np

from lifemask.arrays import BoolArray, FloatArray, IntArray
from lifemask.geometry.mesh import dot, unit, vertex_normals

FORWARD = (0, 0, 1)


class Normals:
    def __init__(self, vertices: FloatArray, triangles: IntArray) -> None:
        self._vertices, self._corners = vertices.astype(np.float32), np.ascontiguousarray(triangles.T, np.intp)
        normals = vertex_normals(self._vertices, triangles)
        self.at_rest = np.where(_whole(normals), normals, FORWARD)

    def change(self, offsets: FloatArray) -> FloatArray:
        """(V, 3) by which these offsets change the normals. Most keys move few triangles, so only those are read."""
        turned = np.zeros(len(offsets), bool)
        turned[self._touching(dot(offsets, offsets) > 0)] = True
        rows = np.flatnonzero(turned)
        normals = vertex_normals(self._vertices + offsets, self._touching(turned).T).take(rows, axis=0)
        change = np.zeros_like(self._vertices)
        change[rows] = (normals - self.at_rest.take(rows, axis=0)) * _whole(normals)
        return change

    def _touching(self, chosen: BoolArray) -> IntArray:
        return self._corners.compress(chosen.take(self._corners).any(axis=0), axis=1)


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


def _whole(normals: FloatArray) -> BoolArray:
    return dot(normals, normals)[:, None] > 0.5
