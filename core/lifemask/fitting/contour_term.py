"""Pulls the head's occluding contour onto points of the photo (Ding and Mok 2024, eq. 8)."""

from dataclasses import dataclass

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.terms import ModelPoints, PosedHead, Residuals


@dataclass(frozen=True)
class ContourTerm:
    points: ModelPoints
    targets: FloatArray  # (C, 2) pixels
    normals: FloatArray  # (C, 2); sliding along an edge costs nothing
    spreads: FloatArray  # (C,) pixels
    tolerance: float  # pixels; a match that stays farther off than this is probably wrong, and fades

    def linearize(self, view: PosedHead) -> Residuals:
        misses = view.misses(self.points, self.targets, self.normals[:, None])
        weights = 1 / (self.spreads * np.sqrt(1 + (misses.values / self.tolerance) ** 2))  # Cauchy's loss
        return Residuals(misses.values * weights, misses.jacobian * weights[:, None].astype(np.float32))
