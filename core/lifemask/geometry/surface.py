"""Points that ride on a mesh."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from lifemask.arrays import BoolArray, FloatArray, IntArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class SurfacePoints:
    """Weighted sums of vertices, so they follow every deformation."""

    corners: IntArray  # (P, corners) vertex indices
    weights: FloatArray  # (P, corners), each row summing to 1

    def __len__(self) -> int:
        return len(self.corners)

    def __getitem__(self, rows: IntArray | BoolArray) -> "SurfacePoints":
        return SurfacePoints(self.corners[rows], self.weights[rows])

    def on(self, values: FloatArray) -> FloatArray:
        """(V, ...) per-vertex values -> (P, ...) values at the points."""
        rows = values.reshape(len(values), -1)
        weights = self.weights.astype(np.result_type(values.dtype, np.float32), copy=False)
        mixed = np.einsum("pc,pcd->pd", weights, rows.take(self.corners, axis=0))
        return mixed.reshape(len(self), *values.shape[1:])

    def matrix(self, vertices: int, dtype: DTypeLike = float) -> "csr_array":
        """(P, V); the same as `on`, and faster for many values at many points."""
        from scipy.sparse import csr_array  # slow to import, and a plain fit does without

        starts = np.arange(0, self.corners.size + 1, self.corners.shape[1])
        return csr_array((self.weights.ravel(), self.corners.ravel(), starts), (len(self), vertices), dtype, copy=True)
