"""The morphable-model type."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import triangulate
from lifemask.geometry.surface import SurfacePoints


@dataclass(frozen=True, eq=False)
class Topology:
    quads: IntArray  # (Q, 4) counter-clockwise
    uvs: FloatArray  # (Q, 4, 2), v up; the skin's are mirror-symmetric about u = 0.5
    quad_parts: IntArray  # (Q,) index into part_names
    part_names: tuple[str, ...]

    @cached_property
    def triangles(self) -> IntArray:
        return triangulate(self.quads)

    @cached_property
    def parts(self) -> dict[str, IntArray]:
        """The vertices of each part."""
        return {name: np.unique(self.quads[self.quad_parts == index]) for index, name in enumerate(self.part_names)}

    def triangles_of(self, *names: str) -> IntArray:
        return triangulate(self.quads[np.isin(self.quad_parts, [self.part_names.index(name) for name in names])])

    @cached_property
    def unwelded(self) -> tuple[IntArray, FloatArray, IntArray]:
        """The mesh with one UV per vertex, split along seams: each new vertex's original, its UV, and the quads."""
        corners = np.column_stack([self.quads.ravel(), self.uvs.reshape(-1, 2)])
        unique, inverse = np.unique(corners, axis=0, return_inverse=True)
        return unique[:, 0].astype(int), unique[:, 1:], inverse.reshape(-1, 4)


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

    def shape(self, identity: FloatArray, expression: FloatArray | None = None) -> FloatArray:
        neutral = self.mean + blend(self.identity, identity)
        return neutral if expression is None else neutral + blend(self.expressions, expression)

    @cached_property
    def exterior(self) -> IntArray:
        """Triangles of the skin that light reaches: not the eye sockets, nor the inside of the mouth."""
        triangles = self.topology.triangles
        return triangles[self.regions["exterior"][triangles].all(axis=1)]

    @cached_property
    def face_centre(self) -> FloatArray:
        return self.landmarks.on(self.mean)[17:].mean(axis=0)


def blend(basis: FloatArray, weights: FloatArray) -> FloatArray:
    """(P, 3, N) shapes mixed by (N,) weights, without widening the basis to double precision."""
    return (basis.reshape(3 * len(basis), len(weights)) @ weights.astype(basis.dtype)).reshape(-1, 3)
