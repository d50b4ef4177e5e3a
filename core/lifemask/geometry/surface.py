"""Points that ride on a mesh."""

from dataclasses import dataclass

import numpy as np

from lifemask.arrays import BoolArray, FloatArray, IntArray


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
