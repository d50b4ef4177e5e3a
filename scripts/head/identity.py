"""The identity space: MakeHuman's sliders plus smooth fields, reduced to its leading modes. Lengths are millimetres.

A field is a mirror-symmetric Gaussian bump along one axis. With independent coefficients, many of them make a
Gaussian-process deformation (Lüthi et al. 2018) whose strength varies over the head.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import interp1d
from scipy.spatial.distance import cdist

from head.assembly import Assembly
from head.skin import MIRROR
from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import smoothstep, vertex_areas
from lifemask.geometry.rigid import similarity_motions

MODES = 220
SLIDER_SPREAD = 0.3
POPULATION_SPREADS = {"baby": 0.05, "child": 0.22, "old": 0.5, "minweight": 0.5, "maxweight": 0.7}
# Width of the bumps, which is also their spacing, and their default spread.
FIELDS = {40: 1.0, 18: 0.5, 9: 0.25, 5: 0.1}


@dataclass(frozen=True)
class Atoms:
    names: list[str]
    offsets: FloatArray  # (skin V, 3, A)
    spreads: FloatArray  # (A,) before calibration


def collect_atoms(head: Assembly) -> Atoms:
    skin = head.skin
    atoms = {"size": (skin.vertices - skin.vertices.mean(axis=0), 0.03)}
    atoms |= {name: (offsets[skin.source], SLIDER_SPREAD) for name, offsets in head.human.sliders().items()}
    for name, offsets in head.human.populations().items():
        atoms[name] = offsets[skin.source], POPULATION_SPREADS.get(name, SLIDER_SPREAD)
    for width, spread in FIELDS.items():
        for centre in _centres(head, width):
            bump = np.exp(-0.5 * np.sum((skin.vertices - skin.vertices[centre]) ** 2, axis=1) / width**2)
            for axis, direction in zip("xyz", np.eye(3), strict=True):
                if axis != "x" or skin.vertices[centre, 0] > 0:
                    atoms[f"field-{width}-{centre}-{axis}"] = 2 * bump[:, None] * direction, spread
    offsets = np.stack([offsets for offsets, _ in atoms.values()], axis=2)
    offsets += lip_closure(head, offsets)
    offsets = (offsets + offsets[skin.twins] * MIRROR[:, None]) / 2
    return Atoms(list(atoms), without_pose(head, offsets), np.array([spread for _, spread in atoms.values()]))


def lip_closure(head: Assembly, shapes: FloatArray) -> FloatArray:
    """What closes the gap between the lips in (skin V, 3, N) shapes or offsets. Parted lips are an expression."""
    skin = head.skin
    upper, lower = skin.margins("mouth", 1)
    x = skin.vertices[:, 0]

    def along(line: IntArray, values: FloatArray) -> FloatArray:
        return interp1d(x[line], values[line], axis=0)(np.clip(x, x[line].min(), x[line].max()))

    # How far a vertex follows the jaw tells the lower lip from the upper, which touch.
    drop = -head.human.face_units()["jawOpen"][skin.source, 1]
    top, bottom = along(upper, drop), along(lower, drop)
    side = np.clip((drop - top) / np.maximum(bottom - top, 1), 0, 1) - 0.5
    near = smoothstep(14, 3, cdist(skin.vertices, skin.vertices[np.r_[upper, lower]]).min(axis=1))
    closure = np.zeros_like(shapes)
    closure[:, 1] = (side * near)[:, None] * (along(upper, shapes[:, 1]) - along(lower, shapes[:, 1]))
    return (closure + closure[skin.twins]) / 2


def importance(head: Assembly) -> FloatArray:
    """(skin V,) how much each vertex counts. The root of its area favours the finely meshed features a little."""
    count = len(head.skin.vertices)
    regions = {name: values[:count] for name, values in head.regions.items()}
    areas = vertex_areas(head.skin.vertices, head.topology.triangles_of("skin"))
    weights = np.sqrt(areas) * (0.06 + regions["face"]) * regions["exterior"]
    return (weights + weights[head.skin.twins]) / 2 / weights.mean()


def without_pose(head: Assembly, offsets: FloatArray) -> FloatArray:
    """Removes the face's turn and shift from (skin V, 3, N) offsets; those belong to the camera."""
    vertices = head.skin.vertices
    motions = similarity_motions(vertices - vertices.mean(axis=0))[..., :6]
    weights = np.sqrt(importance(head))[:, None, None]
    solve = np.linalg.pinv((weights * motions).reshape(-1, 6))
    return offsets - motions @ (solve @ (weights * offsets).reshape(3 * len(vertices), -1))


def leading_modes(head: Assembly, scaled_atoms: FloatArray) -> FloatArray:
    """(skin V, 3, MODES) principal components of independent atoms, each at one standard deviation."""
    weighted = (np.sqrt(importance(head))[:, None, None] * scaled_atoms).reshape(-1, scaled_atoms.shape[2])
    mixes = np.linalg.eigh(weighted.T @ weighted)[1][:, : -MODES - 1 : -1]
    # An eigenvector's sign is arbitrary, so fix it for builds to agree.
    return scaled_atoms @ (mixes * np.sign(mixes[np.abs(mixes).argmax(axis=0), np.arange(MODES)]))


def _centres(head: Assembly, width: float) -> list[int]:
    """Vertices of the left half, `width` apart: everywhere for wide fields, only on the features for narrow ones."""
    vertices = head.skin.vertices
    count, (x, y, z) = len(vertices), vertices.T
    where = head.regions["exterior"][:count] > 0
    if width < 15:
        where &= (head.regions["face"] + head.regions["ears"])[:count] > 0.3
    if width < 8:
        where &= (z > 125) & (y > 640) & (y < 742) & (x < np.where(y > 715, 50, 32))
    candidates = np.flatnonzero(where & (x >= 0))
    distances = cdist(vertices[candidates], vertices[candidates])
    chosen = [int(z[candidates].argmax())]
    while (gaps := distances[chosen].min(axis=0)).max() > width:
        chosen.append(int(gaps.argmax()))
    return candidates[chosen].tolist()
