"""A piece of the head that is modelled in code, and the ways in which it can follow MakeHuman's mesh."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.rigid import Similarity, similarity_motions
from lifemask.geometry.surface import SurfacePoints

Follower = Callable[[FloatArray], FloatArray]  # offsets (V, 3, N) of a mesh -> offsets (P, 3, N) of the piece
Tile = tuple[float, float, float, float]  # left, bottom, width and height in the texture


@dataclass(frozen=True)
class Mesh:
    vertices: FloatArray  # (P, 3) millimetres, in the base mesh's space
    quads: IntArray
    uvs: FloatArray  # (Q, 4, 2)
    colours: FloatArray  # (P, 3) sRGB


@dataclass(frozen=True)
class Piece:
    part: str
    mesh: Mesh
    identity: Follower  # of the skin
    expression: Follower  # of the whole base mesh, with its helpers
    iris: FloatArray | None = None  # (P,) membership


def join(meshes: list[Mesh]) -> Mesh:
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]])
    return Mesh(
        np.vstack([mesh.vertices for mesh in meshes]),
        np.vstack([mesh.quads + start for mesh, start in zip(meshes, starts, strict=True)]),
        np.vstack([mesh.uvs for mesh in meshes]),
        np.vstack([mesh.colours for mesh in meshes]),
    )


def into_tile(uvs: FloatArray, tile: Tile) -> FloatArray:
    """Stretches UVs to fill a tile, less a gutter."""
    low, high, gutter = uvs.min(axis=(0, 1)), uvs.max(axis=(0, 1)), 0.004
    return np.array(tile[:2]) + gutter + (uvs - low) / (high - low) * (np.array(tile[2:]) - 2 * gutter)


def capsule(rings: FloatArray, colours: FloatArray, tile: Tile, radii: FloatArray | None = None) -> Mesh:
    """A closed all-quad surface through (R, S, 3) rings, S even, and their colours. Its UVs are circles of `radii`.

    The first and last ring each collapse to one pole.
    """
    count, sides = rings.shape[:2]
    grid = np.arange(count * sides).reshape(count, sides)
    turned = np.roll(grid, -1, axis=1)
    walls = np.stack([grid[1:-2], grid[2:-1], turned[2:-1], turned[1:-2]], axis=-1).reshape(-1, 4)
    caps = [
        np.column_stack([np.full(sides // 2, grid[pole, 0]), *(np.roll(grid[ring], -k)[::2] for k in order)])
        for pole, ring, order in ((0, 1, (0, 1, 2)), (-1, -2, (2, 1, 0)))
    ]
    quads = np.vstack([caps[0], walls, caps[1]])
    points = rings.reshape(-1, 3).copy()
    points[grid[[0, -1], 0]] = rings[[0, -1]].mean(axis=1)
    a, b, c = (points[quads[:, k]] - points.mean(axis=0) for k in range(3))
    if np.sum(np.cross(a, b) * c) < 0:
        quads = quads[:, ::-1]

    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    radii = np.arange(count) if radii is None else radii
    flat = radii[:, None, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    uvs = flat.reshape(-1, 2)[quads]
    # A disc cannot hold the far pole, so each of its quads takes it just outside the last ring.
    far = quads == grid[-1, 0]
    uvs[far] = uvs[np.roll(far, 2, axis=1)] * radii[-1] / radii[-2]
    used, quads = np.unique(quads, return_inverse=True)
    paint = np.broadcast_to(colours, rings.shape).reshape(-1, 3)
    return Mesh(points[used], quads.reshape(-1, 4), into_tile(uvs, tile), paint[used])


def keeping_shape(points: FloatArray, vertices: FloatArray, guides: IntArray) -> Follower:
    """Shifts and scales the points as the guide vertices do on average."""
    centre = vertices[guides].mean(axis=0)
    solve = np.linalg.pinv(similarity_motions(vertices[guides] - centre)[..., 3:].reshape(-1, 4))
    motions = similarity_motions(points - centre)[..., 3:]
    return lambda offsets: motions @ (solve @ offsets[guides].reshape(3 * len(guides), -1))


def rigidly(points: FloatArray, vertices: FloatArray, guides: IntArray) -> Follower:
    """Turns and shifts the points exactly as the guide vertices."""

    def follow(offsets: FloatArray) -> FloatArray:
        rest, centre = vertices[guides], vertices[guides].mean(axis=0)
        moved = [
            (points - centre) @ Similarity.between(rest, rest + shift).rotation.T + centre + shift.mean(axis=0)
            for shift in np.moveaxis(offsets[guides], 2, 0)
        ]
        return np.stack(moved, axis=2) - points[..., None]

    return follow


def softly(points: FloatArray, vertices: FloatArray, guides: IntArray, count: int) -> Follower:
    """Moves each point with its nearest guide vertices."""
    distances, nearest = cKDTree(vertices[guides]).query(points, count)
    weights = 1 / (distances + 0.1) ** 2
    return SurfacePoints(guides[nearest], weights / weights.sum(axis=1, keepdims=True)).on
