"""Puts a file's faces in our form."""

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import area_normals, dot


def as_quads(triangles: IntArray, clockwise: bool = False) -> IntArray:
    return np.ascontiguousarray(triangles[:, [0, 2, 1, 1] if clockwise else [0, 1, 2, 2]])


def is_clockwise(vertices: FloatArray, triangles: IntArray) -> bool:
    """For formats that do not say. A head's faces, or a mask's, mostly look away from its middle."""
    outwards = vertices[triangles[:, 0]] - vertices.mean(axis=0)
    return bool(dot(area_normals(vertices, triangles), outwards).sum() < 0)
