"""Deformation transfer (Sumner and Popović 2004): each edge turns and stretches as the source does there."""

import numpy as np
from scipy import sparse

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.graph import differences, laplacian, solve_symmetric
from lifemask.geometry.mesh import edges, vertex_areas, vertex_normals
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.pairing.binding import Grouped

# Metres.
REACH = 0.002  # beyond this, offsets follow the source's, so that errors in the edges do not add up
NEAR, STILL = 0.002, 5e-6


def transfer_keys(
    source: Grouped, keys: FloatArray, target: Grouped, joined: IntArray, anchors: SurfacePoints
) -> FloatArray:
    """(V, 3, E) for the target, whose vertices lie near `anchors` on the source. Only the `joined` edges hold."""
    vertices = target.vertices
    steps, onto = differences(joined, len(vertices)), anchors.matrix(len(source.vertices))
    gradients, midway = _gradients(source.vertices, source.triangles, keys), abs(steps) @ onto / 2
    gaps = np.linalg.norm(anchors.on(source.vertices) - vertices, axis=1)
    holds = (vertex_areas(vertices, target.triangles) / REACH**2 + 1e-3) / (1 + (gaps / NEAR) ** 2)
    pulls = sparse.diags(holds) @ onto @ keys.reshape(len(keys), -1)
    for axis, lengths in enumerate((steps @ vertices).T):
        pulls += (steps.T @ sparse.diags(lengths) @ midway) @ gradients[:, axis]
    offsets = solve_symmetric(laplacian(joined, len(vertices), np.ones(len(joined))), holds, pulls)
    offsets = offsets.astype(np.float32, order="C").reshape(len(vertices), 3, -1)
    return offsets * (np.abs(offsets).max(axis=1, keepdims=True) > STILL)


def _gradients(vertices: FloatArray, triangles: IntArray, keys: FloatArray) -> FloatArray:
    """(V, 3, 3E) the change of each key's offsets along each axis, from a vertex's edges and its normal."""
    steps = differences(edges(triangles)[0], len(vertices))
    sides, normals = steps @ vertices, vertex_normals(vertices, triangles)
    turns = np.dstack([vertex_normals(vertices + key, triangles) - normals for key in keys.transpose(2, 0, 1)])
    weights = 1 / np.maximum(np.square(sides).sum(axis=1), 1e-12)

    def moments(along_edges: FloatArray, along_normal: FloatArray) -> FloatArray:
        rows = (abs(steps).T @ (along_edges * (weights * side)[:, None]) for side in sides.T)
        return np.stack(list(rows), axis=1) + normals[:, :, None] * along_normal[:, None]

    changes = moments(steps @ keys.reshape(len(keys), -1), turns.reshape(len(keys), -1))
    return np.linalg.inv(moments(sides, normals) + 1e-6 * np.eye(3)) @ changes
