"""Rotations as a take states them."""

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.pose import Pose
from lifemask.geometry.mesh import unit
from lifemask.geometry.rigid import rotation_from_vector

TO_THE_AXIS = np.array(
    [0, 0, -0.08]
)  # metres from the middle of the face to where the head turns, just before the ears


def head_angles(pose: Pose) -> FloatArray:
    """From the line of sight to its axis. The face swings off that line, and so seems to turn a tenth further."""
    x, y, _ = unit(pose.camera.view(pose.pivot + TO_THE_AXIS))
    return yaw_pitch_roll(rotation_from_vector(np.array([-y, x, 0])) @ pose.rotation)


def yaw_pitch_roll(rotation: FloatArray) -> FloatArray:
    """The radians for which a (3, 3) rotation is Y(-yaw) X(pitch) Z(roll)."""
    x, y, z = rotation[:, 2]
    return np.arctan2([-x, -y, rotation[1, 0]], [z, np.hypot(x, z), rotation[1, 1]])
