"""Lays the skin flat as one symmetric island that gives the face most of the texture."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from head.skin import Skin, boundary_loops
from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import area_normals, dot, half_edges

CROWN_Z = 120  # the seam runs from the nape over the crown to here
ROUNDS = 80


def unwrap_exterior(skin: Skin, vertices: FloatArray, density: FloatArray) -> FloatArray:
    """(Q, 4, 2) UVs for the exterior quads; `density` (V,) is the wanted texture area per skin area."""
    quads, original = _cut_seam(skin)
    points = vertices[original]
    outline, *holes = sorted(boundary_loops(quads), key=len, reverse=True)
    # Each corner's triangle, so that no diagonal is preferred, and a fan over each hole.
    triangles = [quads[:, [k - 1, k, (k + 1) % 4]] for k in range(4)]
    for hole in holes:
        triangles.append(np.column_stack([np.roll(hole, -1), hole, np.full(len(hole), len(points))]))
        points, original = np.vstack([points, points[hole].mean(axis=0)]), np.r_[original, original[hole[0]]]
    faces = np.vstack(triangles)
    throat = np.where((points[outline, 1] < 600) & (abs(points[outline, 0]) < 1e-6), points[outline, 2], -99).argmax()
    flat = _inside_circle(faces, np.roll(outline, -throat))
    flat = _relax(300 * flat, points[faces] * np.sqrt(density[original][faces].mean(axis=1))[:, None, None], faces)
    return flat[quads]


def _cut_seam(skin: Skin) -> tuple[IntArray, IntArray]:
    """The exterior quads with the right side's seam vertices doubled, and each new vertex's original."""
    quads = skin.quads[skin.islands["exterior"]]
    x, y, z = skin.vertices.T
    seam = (x == 0) & np.where(y > 750, z < CROWN_Z, z < 20)
    on_right = x[quads].mean(axis=1, keepdims=True) < 0
    keys, cut = np.unique(2 * quads + (seam[quads] & on_right), return_inverse=True)
    return cut.reshape(-1, 4), keys // 2


def _inside_circle(faces: IntArray, outline: IntArray) -> FloatArray:
    """Tutte's embedding, which cannot fold: the outline on a circle, every other vertex amid its neighbours."""
    pairs = half_edges(faces)
    links = sparse.coo_matrix((np.ones(len(pairs)), pairs.T))
    links = (links + links.T).sign()
    share = 1 / np.asarray(links.sum(axis=1)).ravel()
    share[outline] = 0
    angles = np.linspace(0, 2 * np.pi, len(outline), endpoint=False)
    goals = np.zeros((len(share), 2))
    goals[outline] = np.column_stack([np.sin(angles), -np.cos(angles)])
    return spsolve((sparse.identity(len(share)) - sparse.diags(share) @ links).tocsc(), goals)


def _relax(flat: FloatArray, corners: FloatArray, faces: IntArray) -> FloatArray:
    """Lowers the symmetric Dirichlet energy against the (T, 3, 3) triangles, folding none (Rabinovich et al. 2017)."""
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    areas = np.linalg.norm(area_normals(corners.reshape(-1, 3), np.arange(faces.size).reshape(-1, 3)), axis=1)
    length = np.linalg.norm(first, axis=1)
    upright = np.stack([length, dot(first, second) / length, 0 * length, areas / length], axis=1).reshape(-1, 2, 2)
    slopes = np.array([[-1, -1], [1, 0], [0, 1]]) @ np.linalg.inv(upright)  # (T, corner, direction)

    def jacobians(layout: FloatArray) -> FloatArray:
        return layout[faces].transpose(0, 2, 1) @ slopes

    def energy(layout: FloatArray) -> float:
        maps = jacobians(layout)
        growth = np.linalg.det(maps)
        return float(areas @ (np.sum(maps**2, axis=(1, 2)) * (1 + growth**-2))) if growth.min() > 0 else np.inf

    rows = np.arange(4 * len(faces)).repeat(6)
    columns = np.tile((2 * faces[..., None] + [0, 1]).reshape(-1, 6), 4).ravel()
    for _ in range(ROUNDS):
        maps = jacobians(flat)
        left, stretch, right = np.linalg.svd(maps)
        stiffness = np.sqrt(areas[:, None] * (stretch + 1) * (stretch**2 + 1) / stretch**3)
        weights = left * stiffness[:, None] @ left.transpose(0, 2, 1)
        system = sparse.csr_matrix((np.einsum("tab,tcd->tadcb", weights, slopes).ravel(), (rows, columns)))
        normal = system.T @ system + 1e-4 * sparse.identity(flat.size)
        step = spsolve(normal.tocsc(), system.T @ (weights @ (left @ right - maps)).ravel()).reshape(-1, 2)
        flat = min((flat + size * step for size in 2.0 ** np.arange(1, -14, -1)), key=energy)
    return flat
