"""Where a head belongs on a humanoid skeleton, from the names and rest positions of its bones. Imports only NumPy."""

import re
from collections.abc import Collection

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.errors import LifemaskError

# In order of preference: a generated Rigify rig, VRoid's VRM, Mixamo and most others, Rigify's metarig.
HEAD_BONES = (r"DEF-spine\.006", "DEF-head", "J_Bip_C_Head", r"(.*[:| ]|mixamorig\d*_?)?head", r"spine\.006")
THIGH, FOOT, UPPER_ARM = r"thigh|up(per)?[_ ]?leg", "foot|toe|heel", r"upper[_ ]?arm|leftarm$"
# Metres, for an adult of about 1.7 m: from the soles to the joint that the skull nods on, and between the shoulders.
JOINT_HEIGHT, SHOULDER_WIDTH = 1.55, 0.36
MOST_LEAN = np.radians(20)  # of a spine that is meant to be upright


def head_bone(names: Collection[str]) -> str | None:
    return next((name for pattern in HEAD_BONES for name in names if re.fullmatch(pattern, name, re.I)), None)


def head_frame(joints: dict[str, FloatArray], skull: FloatArray, axes: FloatArray) -> FloatArray:
    """(4, 4) from metres about the skull's joint (X left, Z up) to the space that the arguments are in.

    `joints` are where the body's bones start, `skull` is where its head bone does, and `axes` are the armature's.
    """
    pairs = {name: (joint, joints[twin]) for name, joint in joints.items() if (twin := _right_twin(name)) in joints}

    def limbs(pattern: str) -> FloatArray:
        """(N, 2, 3), left and right."""
        return np.array([pair for name, pair in pairs.items() if re.search(pattern, name, re.I)]).reshape(-1, 2, 3)

    thighs, feet, arms = limbs(THIGH), limbs(FOOT), limbs(UPPER_ARM)
    if not len(trunk := np.concatenate([thighs[:1], arms[:1]])):
        raise LifemaskError("it has no left and right upper arms or thighs, which tell its size and the way it faces")
    up = _upright(skull - trunk[0].mean(axis=0), axes)
    left = (trunk[:, 0] - trunk[:, 1]).sum(axis=0)
    left -= up * (left @ up)
    if len(feet):
        scale = ((skull - feet) @ up).max() / JOINT_HEIGHT
    elif len(arms):
        scale = np.linalg.norm(arms[0, 0] - arms[0, 1]) / SHOULDER_WIDTH
    else:
        raise LifemaskError("it has neither feet nor upper arms, which tell its size")
    if not (scale > 0 and left.any()):
        raise LifemaskError("it has no height or no width")
    left /= np.linalg.norm(left)
    return np.vstack([np.column_stack([scale * left, scale * np.cross(up, left), scale * up, skull]), [0, 0, 0, 1]])


def _right_twin(name: str) -> str | None:
    """Of thigh.L, J_Bip_L_UpperLeg, mixamorig:LeftUpLeg or leftUpperLeg."""
    sides = {"Left": "Right", "left": "right", "L": "R", "l": "r"}
    twin = re.sub(r"[Ll]eft|(?<![A-Za-z])[Ll](?![A-Za-z])", lambda side: sides[side[0]], name)
    return twin if twin != name else None


def _upright(spine: FloatArray, axes: FloatArray) -> FloatArray:
    """A spine leans a little, so an axis of the armature that is near it is the better vertical."""
    spine, axes = (rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-12) for rows in (spine, axes))
    nearest = max([*axes, *-axes], key=lambda axis: axis @ spine)
    return nearest if nearest @ spine > np.cos(MOST_LEAN) else spine
