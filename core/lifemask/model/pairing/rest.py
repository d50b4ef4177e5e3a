"""Shuts the lips of a model whose mean includes the average of its expressions."""

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.model.morphable import MorphableModel
from lifemask.model.native import DEVIATIONS
from lifemask.model.pairing.overlay import Overlay
from lifemask.model.storage import embedded_model
from lifemask.perception.landmark_sets import INNER_LIPS, among_features

UPPER, LOWER = among_features(INNER_LIPS[3:8]), among_features(INNER_LIPS[17:12:-1])
# Metres. ARKit's keys only part the lips, so they could not fit a shut mouth.
PARTED, NOISE = 0.0022, 0.0005


def rest_expression(laid: Overlay) -> FloatArray:
    """The model's likeliest expression with shut lips; zeros if its mean has those."""
    wrapped, native, twins = laid.ours, laid.native, laid.twins
    excess = _gaps(wrapped, twins.on(native.mean)) - _gaps(wrapped, embedded_model().mean)
    if excess.mean() < PARTED or native.expression_range != DEVIATIONS or not native.expressions.size:
        return np.zeros(native.expressions.shape[2])
    closing = -_gaps(wrapped, twins.on(native.expressions))
    return (closing.T @ np.linalg.solve(closing @ closing.T + NOISE**2 * np.eye(len(excess)), excess)).clip(*DEVIATIONS)


def _gaps(ours: MorphableModel, vertices: FloatArray) -> FloatArray:
    return (ours.dense[UPPER].on(vertices) - ours.dense[LOWER].on(vertices))[:, 1]
