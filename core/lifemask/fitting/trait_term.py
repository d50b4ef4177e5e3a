"""Pulls the neutral head towards the traits that the dense network reads from the whole photo, its shading included."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.pose import POSE_PARAMETERS
from lifemask.fitting.terms import PosedHead, Residuals
from lifemask.model.morphable import MorphableModel
from lifemask.model.storage import embedded_model
from lifemask.perception.dense import TraitAxes, Traits


@dataclass(frozen=True)
class TraitTerm:
    jacobian: FloatArray  # (T, K + E + 7), zero but for the identity
    targets: FloatArray  # (T,) in standard deviations

    @classmethod
    def build(cls, model: MorphableModel, traits: Traits, caution: float) -> "TraitTerm":
        of_mean, by_identity = _model_traits(model, traits.axes)
        weights = 1 / (caution * traits.spreads)
        jacobian = np.pad(by_identity * weights[:, None], ((0, 0), (0, model.expressions.shape[2] + POSE_PARAMETERS)))
        return cls(jacobian.astype(np.float32), weights * (traits.values - of_mean))

    def linearize(self, view: PosedHead) -> Residuals:
        return Residuals(self.jacobian[:, : len(view.identity)] @ view.identity - self.targets, self.jacobian)


@lru_cache(maxsize=4)
def _model_traits(model: MorphableModel, axes: TraitAxes) -> tuple[FloatArray, FloatArray]:
    """The mean head's traits, and (T, K) their change with each mode."""
    ours, gauges = embedded_model(), axes.gauges.reshape(len(axes.gauges), -1)
    apart = model.dense.on(model.mean) - ours.dense.on(ours.mean)
    return gauges @ apart.ravel(), gauges @ model.dense.on(model.identity).reshape(apart.size, -1)
