"""Normals, areas and connectivity of triangle meshes."""

import numpy as np

from lifemask.arrays import BoolArray, FloatArray, IntArray


def unit(vectors: FloatArray) -> FloatArray:
    """Scales the last axis to length 1; zero vectors stay zero."""
    return vectors / np.maximum(np.sqrt(dot(vectors, vectors)), 1e-30)[..., None]


def dot(a: FloatArray, b: FloatArray) -> FloatArray:
    return np.einsum("...i,...i->...", a, b)


def squared_distances(some: FloatArray, others: FloatArray) -> FloatArray:
    """(P, A) between each of (P, D) points and each of (A, D) others."""
    return np.maximum(dot(some, some)[:, None] + dot(others, others) - 2 * some @ others.T, 0)


def distances(some: FloatArray, others: FloatArray) -> FloatArray:
    return np.sqrt(squared_distances(some, others))


def one_in_each_cell(points: FloatArray, side: float) -> IntArray:
    """Thins points that crowd, to one in each cube of this side."""
    return np.unique(np.round(points / side), axis=0, return_index=True)[1]


def triangulate(quads: IntArray) -> IntArray:
    """(Q, 4, ...) -> (2Q, 3, ...). Quad q becomes triangles 2q and 2q + 1; also splits per-corner data."""
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, *quads.shape[2:])


def solid_halves(quads: IntArray) -> BoolArray:
    """(2Q,) which of `triangulate`'s triangles exist, where a triangle is a quad that repeats its last corner."""
    return np.column_stack([np.ones(len(quads), bool), quads[:, 2] != quads[:, 3]]).ravel()


def triangles_in(quads: IntArray) -> IntArray:
    return triangulate(quads)[solid_halves(quads)]


def area_normals(vertices: FloatArray, triangles: IntArray) -> FloatArray:
    """(T, 3) normals as long as twice each triangle's area."""
    a, b, c = np.ascontiguousarray(vertices.T).take(triangles.T, axis=1).swapaxes(0, 1)
    (x, y, z), (u, v, w) = b - a, c - a
    return np.stack([y * w - z * v, z * u - x * w, x * v - y * u]).T  # several times as fast as np.cross


def vertex_normals(vertices: FloatArray, triangles: IntArray) -> FloatArray:
    normals, corners = np.tile(area_normals(vertices, triangles).T, 3), triangles.T.ravel().astype(np.intp)
    return unit(np.stack([np.bincount(corners, axis, len(vertices)) for axis in normals], axis=1))


def vertex_areas(vertices: FloatArray, triangles: IntArray) -> FloatArray:
    thirds = np.linalg.norm(area_normals(vertices, triangles), axis=1) / 6
    return np.bincount(triangles.ravel(), np.repeat(thirds, 3), len(vertices))


def half_edges(faces: IntArray) -> IntArray:
    """(F * corners, 2) directed edges, face by face."""
    return np.stack([faces, np.roll(faces, -1, axis=1)], axis=-1).reshape(-1, 2)


def edges(faces: IntArray) -> tuple[IntArray, IntArray]:
    """Each edge once, and the number of faces that it borders."""
    pairs = np.sort(half_edges(faces), axis=1).astype(np.int64)
    size = pairs.max() + 1
    keys, counts = np.unique(pairs[:, 0] * size + pairs[:, 1], return_counts=True)
    return np.stack(np.divmod(keys, size), axis=1), counts


def smoothstep(low: float, high: float, values: FloatArray) -> FloatArray:
    """0 at `low`, 1 at `high`, and smooth between; `low` may be the larger."""
    ramp = np.clip((values - low) / (high - low), 0, 1)
    return ramp * ramp * (3 - 2 * ramp)
