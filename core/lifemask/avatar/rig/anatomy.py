"""Which vertices make up the eyes, the lips, the jaws and the neck's end, and where those lie on one head."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import dot, edges, unit
from lifemask.geometry.nearest import Surface
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel

STRAND = 6  # vertices of one lash, from its root to its tip in pairs


@dataclass(frozen=True, eq=False)
class Eye:
    side: str  # Left or Right, as the keys' names end
    ball: IntArray
    iris: IntArray
    upper_lid: IntArray  # from the nose outwards
    lower_lid: IntArray

    def sphere(self, vertices: FloatArray) -> tuple[FloatArray, float]:
        """Centre and radius. The vertices crowd at the iris, so their mean will not do."""
        points = vertices[self.ball]
        centre = np.linalg.lstsq(np.c_[2 * points, np.ones(len(points))], dot(points, points), rcond=None)[0][:3]
        return centre, float(np.linalg.norm(points - centre, axis=1).mean())

    def gaze(self, vertices: FloatArray) -> FloatArray:
        return unit(vertices[self.iris].mean(axis=0) - self.sphere(vertices)[0])


@dataclass(frozen=True, eq=False)
class Anatomy:
    eyes: tuple[Eye, Eye]  # left, right
    lips: tuple[IntArray, IntArray]  # where the upper and the lower one touch; both hold the corners
    upper_teeth: IntArray  # with their gum
    lower_teeth: IntArray
    neck_loop: IntArray
    lash_roots: SurfacePoints  # on the skin, for each vertex of the lashes


@lru_cache(maxsize=4)
def anatomy_of(model: MorphableModel) -> Anatomy:
    parts = model.topology.parts
    right, left = (
        Eye(
            side.title(),
            ball,
            ball[model.regions["iris"][ball] > 0.5],
            model.lines[f"{side}_upper_lid"],
            model.lines[f"{side}_lower_lid"],
        )
        for side, ball in zip(("right", "left"), np.split(parts["eyes"], 2), strict=True)
    )
    upper_teeth, lower_teeth = np.split(parts["teeth"], 2)
    pairs, faces = edges(model.topology.triangles_of("skin"))
    roots = model.mean[parts["lashes"].reshape(-1, STRAND)[:, :2]].mean(axis=1)
    roots_on_skin = Surface(model.mean, model.exterior).nearest(roots)[0][np.arange(len(roots)).repeat(STRAND)]
    return Anatomy((left, right), _lips(model), upper_teeth, lower_teeth, np.unique(pairs[faces == 1]), roots_on_skin)


def _lips(model: MorphableModel) -> tuple[IntArray, IntArray]:
    """The outer loop of the mouth's wet edge, split by how far an open jaw takes it down."""
    pairs, wet = edges(model.exterior)[0], model.regions["margins"] > 0
    loop = np.intersect1d(pairs[wet[pairs].sum(axis=1) == 1], np.flatnonzero(wet))
    loop = loop[model.mean[loop, 1] < model.face_centre[1]]
    corners = loop[[model.mean[loop, 0].argmin(), model.mean[loop, 0].argmax()]]
    drop = -key_of(model, "jawOpen")[:, 1]
    lower = drop[loop] > drop[corners].mean()
    return np.union1d(loop[~lower], corners), np.union1d(loop[lower], corners)


def key_of(model: MorphableModel, name: str, keys: FloatArray | None = None) -> FloatArray:
    """A (V, 3) view of one of these keys, or of the model's own."""
    return (model.expressions if keys is None else keys)[:, :, model.expression_names.index(name)]
