"""Gives the keys the smile and the open jaw that the solver fits to photos."""

from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.rig.anatomy import anatomy_of, key_of
from lifemask.fitting.manners import beyond_the_keys
from lifemask.geometry.mesh import smoothstep
from lifemask.model.morphable import MorphableModel

NOSE_TIP, BROW = 30, 19  # among the 68 landmarks


@lru_cache(maxsize=4)
def lifelike_keys(model: MorphableModel) -> FloatArray:
    """(V, 3, E). Those averages also stretch the skull and the teeth, so only the face's skin takes them."""
    (_, y, z), parts, anatomy = model.mean.T, model.topology.parts, anatomy_of(model)
    nose, brow = model.landmarks.on(model.mean)[[NOSE_TIP, BROW], 1]
    ears, end = np.average(z, weights=model.regions["ears"]), y[anatomy.neck_loop].max()
    soft = smoothstep(ears - 0.01, ears + 0.025, z) * smoothstep(end, end + 0.03, y) * smoothstep(brow, nose, y)
    soft *= np.isin(np.arange(len(y)), parts["skin"])
    keys = model.expressions.copy()
    for name, offsets in beyond_the_keys(model).items():
        added = soft[:, None] * offsets
        added[parts["lashes"]] = anatomy.lash_roots.on(added)
        key_of(model, name, keys)[:] += added
    return keys
