"""A fit's expression as weights of one head's own keys, without the cost of making those keys."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.shape import Shape
from lifemask.avatar.shape_keys import adapt_weights, close_blinks, resize_keys
from lifemask.model.morphable import MorphableModel

EVERY = 29  # of the quads, one in so many is enough to measure a head's size
SMALL = 0.01  # a weight that `adapt_weights` does not clip


def key_weights(shape: Shape, expression: FloatArray) -> FloatArray:
    """Keys differ between heads mostly by size and by the blinks' travel, which a few vertices show."""
    few, gains = _sample(shape.model.working, shape.fitted)
    return np.clip(expression * gains * _gains(few, few.shape(shape.coefficients)), 0, 1)


def _gains(few: MorphableModel, neutral: FloatArray) -> FloatArray:
    keys = resize_keys(few.expressions, few.topology, few.mean, neutral)
    keys = close_blinks(keys, few.expression_names, few.lines, neutral)
    return adapt_weights(np.full(keys.shape[2], SMALL), few.expressions, keys) / SMALL


@lru_cache(maxsize=4)
def _sample(model: MorphableModel, fitted: MorphableModel) -> tuple[MorphableModel, FloatArray]:
    """A few quads of the model with the mean head's keys, and the gains that make them exact for that head."""
    keys, topology = Shape(model, np.zeros(model.identity.shape[2])).working_keys, model.topology
    lids = {name: line for name, line in model.lines.items() if name.endswith("_lid")}
    quads, furthest = topology.quads[::EVERY], np.einsum("vde,vde->ve", keys, keys).argmax(axis=0)
    kept = np.unique(np.concatenate([quads.ravel(), furthest, *lids.values()]))
    few = replace(
        model,
        topology=replace(topology, quads=np.searchsorted(kept, quads), quad_parts=topology.quad_parts[::EVERY]),
        mean=fitted.mean[kept],
        identity=fitted.identity[kept],
        expressions=keys[kept],
        lines={name: np.searchsorted(kept, line) for name, line in lids.items()},
    )
    exact = adapt_weights(np.full(keys.shape[2], SMALL), fitted.expressions, keys) / SMALL
    return few, exact / np.maximum(_gains(few, few.mean), SMALL)
