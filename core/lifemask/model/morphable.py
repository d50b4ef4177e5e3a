"""The morphable-model type."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import triangles_in
from lifemask.geometry.surface import SurfacePoints


@dataclass(frozen=True, eq=False)
class Topology:
    quads: IntArray  # (Q, 4) counter-clockwise; a triangle repeats its last corner
    uvs: FloatArray  # (Q, 4, 2), v up; the skin's are mirror-symmetric about u = 0.5
    quad_parts: IntArray  # (Q,) index into part_names
    part_names: tuple[str, ...]

    @cached_property
    def triangles(self) -> IntArray:
        return triangles_in(self.quads)

    @cached_property
    def parts(self) -> dict[str, IntArray]:
        """The vertices of each part."""
        return {name: np.unique(self.quads[self.quad_parts == index]) for index, name in enumerate(self.part_names)}

    @cached_property
    def part_of_quads(self) -> NDArray[np.str_]:
        return np.array(self.part_names)[self.quad_parts]

    def triangles_of(self, *names: str) -> IntArray:
        return triangles_in(self.quads[np.isin(self.part_of_quads, names)])

    @cached_property
    def unwelded(self) -> tuple[IntArray, FloatArray, IntArray]:
        """The mesh with one UV per vertex, split along seams: each new vertex's original, its UV, and the quads."""
        corners = np.column_stack([self.quads.ravel(), self.uvs.reshape(-1, 2)])
        order = np.lexsort(corners.T[::-1])  # several times as fast as np.unique along an axis
        first = np.diff(corners[order], axis=0, prepend=-1).any(axis=1)
        unique, inverse = corners[order[first]], (first.cumsum() - 1)[order.argsort()]
        return unique[:, 0].astype(int), unique[:, 1:], inverse.reshape(-1, 4)


@dataclass(frozen=True, eq=False)
class OwnParameters:
    """What another maker's model has beyond ours."""

    terms: str  # its licence, in a line
    origin: FloatArray  # (3,) the neck's pivot in the model's own coordinates, metres
    expressions: FloatArray  # (V, 3, N) one standard deviation, or one pose at full strength
    expression_names: tuple[str, ...]
    expression_range: tuple[float, float]
    rest: FloatArray  # (N,) the expression that `mean` has beyond the file's; zeros unless that one's lips are parted
    arkit_names: tuple[str, ...]  # those ARKit keys that it came with
    colour_basis: FloatArray | None  # (V, 3, C) about the model's `colours`
    uvs: FloatArray | None  # (Q, 4, 2)


@dataclass(frozen=True, eq=False)
class StandIn:
    """The embedded head's mesh laid onto another model, with that one's modes.

    Fitting, baking and rigging work on it, so they take the same time and the same steps for every model.
    """

    model: "MorphableModel"
    anchors: SurfacePoints  # the place on it of each of the other model's vertices


@dataclass(frozen=True, eq=False)
class MorphableModel:
    """A head that is linear in identity and expression. docs/formats.md lists the regions and lines."""

    name: str
    topology: Topology
    mean: FloatArray  # (V, 3)
    identity: FloatArray  # (V, 3, K) one standard deviation of each mode
    expressions: FloatArray  # (V, 3, E) each key at full strength
    expression_names: tuple[str, ...]
    colours: FloatArray  # (V, 3) sRGB 0..1, for what no photo shows
    regions: dict[str, FloatArray]  # (V,) membership from 0 to 1
    lines: dict[str, IntArray]  # chains of vertices
    tracked: SurfacePoints  # where MediaPipe's landmarks lie
    dense: SurfacePoints  # the points that the dense network finds
    landmarks: SurfacePoints  # the 68 points of AFLW2000-3D
    own: OwnParameters | None = None
    stand_in: StandIn | None = None

    @property
    def working(self) -> "MorphableModel":
        """The same model on the embedded head's mesh."""
        return self.stand_in.model if self.stand_in else self

    def carry(self, values: FloatArray) -> FloatArray:
        """Values at the vertices of `working` -> values at this model's."""
        if self.stand_in is None:
            return values
        carried = self.stand_in.anchors.matrix(len(values), values.dtype) @ values.reshape(len(values), -1)
        return carried.reshape(-1, *values.shape[1:])

    def shape(self, identity: FloatArray, expression: FloatArray | None = None) -> FloatArray:
        neutral = self.mean + blend(self.identity, identity)
        return neutral if expression is None else neutral + blend(self.expressions, expression)

    @cached_property
    def exterior(self) -> IntArray:
        """Triangles of the skin that light reaches: not the eye sockets, nor the inside of the mouth."""
        triangles = self.topology.triangles
        return triangles[self.regions["exterior"][triangles].all(axis=1)]

    @cached_property
    def guessed(self) -> FloatArray:
        """(V,) 1 where a stand-in's skin has no counterpart, as a face mask has no ears."""
        return self.regions.get("guessed", np.zeros(len(self.mean)))

    @cached_property
    def face_centre(self) -> FloatArray:
        return self.landmarks.on(self.mean)[17:].mean(axis=0)


def blend(basis: FloatArray, weights: FloatArray) -> FloatArray:
    """(P, 3, N) shapes mixed by (N,) weights, without widening the basis to double precision."""
    return (basis.reshape(3 * len(basis), len(weights)) @ weights.astype(basis.dtype)).reshape(-1, 3)
