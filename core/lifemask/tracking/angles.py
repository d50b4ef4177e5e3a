"""Rotations as a take states them."""

import numpy as np

from lifemask.arrays import FloatArray


def yaw_pitch_roll(rotation: FloatArray) -> FloatArray:
    """The radians for which a (3, 3) rotation is Y(-yaw) X(pitch) Z(roll)."""
    x, y, z = rotation[:, 2]
    return np.arctan2([-x, -y, rotation[1, 0]], [z, np.hypot(x, z), rotation[1, 1]])
