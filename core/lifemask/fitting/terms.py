"""What every energy term works with: points of the model, posed in one view."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.pose import Pose
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel, blend


@dataclass(frozen=True)
class Residuals:
    values: FloatArray  # (R,) in standard deviations
    jacobian: FloatArray  # (R, K + E + 7) by identity, expression and pose


@dataclass(frozen=True)
class ModelPoints:
    """The model restricted to some surface points."""

    mean: FloatArray  # (P, 3)
    basis: FloatArray  # (P, 3, K + E)

    @classmethod
    def of(cls, model: MorphableModel, points: SurfacePoints) -> "ModelPoints":
        return cls(points.on(model.mean), np.dstack([points.on(model.identity), points.on(model.expressions)]))

    def at(self, identity: FloatArray, expression: FloatArray) -> FloatArray:
        return self.mean + blend(self.basis, np.concatenate([identity, expression]))


@dataclass(frozen=True)
class PosedHead:
    identity: FloatArray  # (K,)
    expression: FloatArray  # (E,)
    pose: Pose

    def misses(self, points: ModelPoints, targets: FloatArray, gauges: FloatArray) -> Residuals:
        """How far the points project from (P, 2) targets, measured by (P, M, 2) gauges: M rows for each point."""
        pixels, by_point, by_pose = self.pose.linearize(points.at(self.identity, self.expression))
        blocks = [(gauges @ by_point).astype(np.float32) @ points.basis, gauges @ by_pose]
        jacobian = np.concatenate(blocks, axis=2, dtype=np.float32)
        return Residuals((gauges @ (pixels - targets)[..., None]).ravel(), jacobian.reshape(-1, jacobian.shape[2]))


class Term(Protocol):
    def linearize(self, view: PosedHead) -> Residuals: ...
