"""Pulls points of the head onto places in the photo, each as hard as it is certain (Wood et al. 2022)."""

from dataclasses import dataclass

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.terms import ModelPoints, PosedHead, Residuals


@dataclass(frozen=True)
class PointTerm:
    points: ModelPoints
    targets: FloatArray  # (P, 2) pixels
    gauges: FloatArray  # (P, 2, 2) pixels -> standard deviations

    @classmethod
    def alike(cls, points: ModelPoints, targets: FloatArray, spread: float) -> "PointTerm":
        return cls(points, targets, np.tile(np.eye(2) / spread, (len(targets), 1, 1)))

    def linearize(self, view: PosedHead) -> Residuals:
        return view.misses(self.points, self.targets, self.gauges)
