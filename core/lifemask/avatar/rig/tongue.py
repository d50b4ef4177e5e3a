"""Leads the tongue out over the lower lip, rather than through it."""

from lifemask.arrays import FloatArray
from lifemask.avatar.rig.anatomy import anatomy_of, key_of
from lifemask.geometry.mesh import smoothstep
from lifemask.model.morphable import MorphableModel

SINKING = 0.003  # metres by which it presses into the lip
TIP = 0.012


def lift_tongue(model: MorphableModel, neutral: FloatArray, keys: FloatArray) -> None:
    """It still needs an open jaw to pass the upper teeth."""
    tongue, key = model.topology.parts["tongue"], key_of(model, "tongueOut", keys)
    _, y, z = (neutral + key)[tongue].T
    lift = neutral[anatomy_of(model).lips[1], 1].mean() - SINKING - y[z > z.max() - TIP].min()
    key[tongue, 1] += max(lift, 0) * smoothstep(z.max() - 4 * TIP, z.max() - TIP, z)
