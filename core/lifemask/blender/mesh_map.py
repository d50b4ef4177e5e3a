"""Carries a change of the fitted head to the user's mesh, which may be sculpted, transformed, cut or subdivided."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.head import Head
from lifemask.errors import LifemaskError
from lifemask.geometry.nearest import Surface
from lifemask.geometry.surface import SurfacePoints

TRIMMING_ROUNDS, SAMPLE = 6, 2000
LEAST_VERTICES = 50


@dataclass(frozen=True, eq=False)
class MeshMap:
    anchors: SurfacePoints | None  # where each of the mesh's vertices lies on the head; None if they are the head's
    frame: FloatArray  # (4, 4) from the library's axes and metres to the mesh's own

    @classmethod
    def between(cls, head: Head, basis: FloatArray, places: FloatArray) -> "MeshMap":
        """`places` are those of the mesh's vertices on the mean head. Older heads have none."""
        if not len(places) and len(basis) != len(head.places):
            raise LifemaskError("This head is older than refitting, and vertices have since been added or deleted.")
        anchors, ours = None, np.arange(len(basis))
        if len(places) and not np.array_equal(places, head.places):
            ours = np.flatnonzero(places.any(axis=1))
            if len(ours) < LEAST_VERTICES:
                raise LifemaskError("This mesh has too little of the fitted head left to be fitted again.")
            anchors = _anchors(*(array.tobytes() for array in (head.places, head.triangles.astype(int), places)))
        some = ours[:: len(ours) // SAMPLE + 1]
        return cls(anchors, _frame(anchors[some].on(head.vertices) if anchors else head.vertices[some], basis[some]))

    def moves(self, offsets: FloatArray) -> FloatArray:
        """(V, 3) at the head's vertices -> at the mesh's."""
        return (self.anchors.on(offsets) if self.anchors else offsets) @ self.frame[:3, :3].T.astype("f")


@lru_cache(maxsize=1)
def _anchors(mean: bytes, triangles: bytes, places: bytes) -> SurfacePoints:
    """A vertex that was joined on has no place, and stays where it is."""
    vertices, wanted = (np.frombuffer(data, "f").reshape(-1, 3) for data in (mean, places))
    found, _ = Surface(vertices.astype(float), np.frombuffer(triangles, int).reshape(-1, 3)).nearest(wanted)
    return SurfacePoints(found.corners, found.weights * wanted.any(axis=1, keepdims=True))


def _frame(fitted: FloatArray, edited: FloatArray) -> FloatArray:
    """The affine map of the half that is sculpted least."""
    rows, kept = np.column_stack([fitted, np.ones(len(fitted))]), np.ones(len(fitted), bool)
    for _ in range(TRIMMING_ROUNDS):
        affine = np.linalg.lstsq(rows[kept], edited[kept], rcond=None)[0]
        misses = np.linalg.norm(rows @ affine - edited, axis=1)
        kept = misses <= np.median(misses)
    return np.vstack([affine.T, [0, 0, 0, 1]])
