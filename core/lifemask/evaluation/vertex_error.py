"""Distances between two heads of one model, vertex by vertex (Ding and Mok 2024, eq. 11-13)."""

import numpy as np

from lifemask.arrays import BoolArray, FloatArray
from lifemask.geometry.mesh import dot, vertex_normals
from lifemask.geometry.rigid import Similarity
from lifemask.model.morphable import MorphableModel


def face_region(model: MorphableModel) -> BoolArray:
    return model.regions["face"] > 0.5


def aligned(vertices: FloatArray, target: FloatArray, region: BoolArray) -> FloatArray:
    """Procrustes: after the similarity transform that brings the region nearest to the target's."""
    return Similarity.between(vertices[region], target[region])(vertices)


def vertex_distances(vertices: FloatArray, target: FloatArray) -> FloatArray:
    """(V,) millimetres."""
    return 1000 * np.linalg.norm(vertices - target, axis=1)


def normal_angles(model: MorphableModel, vertices: FloatArray, target: FloatArray) -> FloatArray:
    """(V,) degrees."""
    ours, theirs = (vertex_normals(head, model.topology.triangles) for head in (vertices, target))
    return np.degrees(np.arccos(np.clip(dot(ours, theirs), -1, 1)))
