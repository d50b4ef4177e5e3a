"""The bones that turn with a take's angles, and their curves."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from bpy.types import Bone, Object, PoseBone
from mathutils import Euler, Matrix, Quaternion, Vector

from lifemask.arrays import FloatArray
from lifemask.blender.body import head_bone, head_frame
from lifemask.errors import LifemaskError

from . import stored
from .actions import Curve

if TYPE_CHECKING:
    from lifemask.tracking.take import Take

NECK_SHARE = 0.35
MECHANISM = ("DEF-", "ORG-", "MCH-")  # Rigify's bones that follow its controls
EYES = [rf"(.*[:|_ ])?({side}[_ ]?(face)?eye|eye[._ ]?{side})" for side in ("(l|left)", "(r|right)")]


@dataclass(frozen=True)
class Turn:
    bone: PoseBone
    angles: FloatArray  # (F, 3) as the take states them
    share: float
    axes: Matrix  # the head's left, back and up in the armature, as columns

    def curves(self) -> list[Curve]:
        """In the bone's own rotation mode. All shares of a turn are about one axis, so together they give it whole."""
        to_bone, mode = self.bone.bone.matrix_local.to_3x3().inverted() @ self.axes, self.bone.rotation_mode
        whole = (Euler((pitch, -roll, -yaw), "YXZ").to_quaternion() for yaw, pitch, roll in self.angles.tolist())
        turns = [Quaternion(to_bone @ turn.to_exponential_map() * self.share) for turn in whole]
        if mode == "QUATERNION":
            field, rows = "rotation_quaternion", [turn[:] for turn in turns]
        elif mode == "AXIS_ANGLE":
            field, rows = "rotation_axis_angle", [(turn.angle, *turn.axis) for turn in turns]
        else:
            field, rows = "rotation_euler", np.unwrap([turn.to_euler(mode)[:] for turn in turns], axis=0).tolist()
        path = self.bone.path_from_id(field)
        return [Curve(path, index, self.bone.name, values) for index, values in enumerate(np.transpose(rows))]


def turns_of(armature: Object, take: "Take", head: bool, eyes: bool) -> list[Turn]:
    bones = armature.pose.bones
    if not (skull := skull_of(armature)):
        return []
    axes, turns = _axes(armature, skull.bone), []
    if head:
        neck = skull.parent
        bends = neck and "neck" in neck.name.lower() and not neck.name.startswith(MECHANISM)
        shares = [(neck, NECK_SHARE), (skull, 1 - NECK_SHARE)] if bends and skull.bone.use_inherit_rotation else []
        turns += [Turn(bone, take.head_angles, share, axes) for bone, share in shares or [(skull, 1)]]
    for side, pattern in enumerate(EYES if eyes else ()):
        if name := next((name for name in _controls(armature) if re.fullmatch(pattern, name, re.I)), None):
            turns.append(Turn(bones[name], take.eye_angles[:, side], 1, axes))
    return turns


def skull_of(armature: Object) -> PoseBone | None:
    names = _controls(armature)
    name = head_bone(names) or next((name for name in names if re.search(r"[._-]head$", name, re.I)), "")
    return armature.pose.bones.get(name)


def _controls(armature: Object) -> list[str]:
    return [bone.name for bone in armature.pose.bones if not bone.name.startswith(MECHANISM)]


def _axes(armature: Object, skull: Bone) -> Matrix:
    if stored.is_rig(armature):
        left, up = skull.matrix_local.to_3x3().col[:2]
    else:
        joints = {bone.name: np.array(bone.head_local) for bone in armature.data.bones}
        try:
            return Matrix(head_frame(joints, np.array(skull.head_local), np.eye(3))[:3, :3].tolist()).normalized()
        except LifemaskError:  # a bust has no limbs to tell by; it has Z up or, from an FBX file, Y
            left, ups = Vector((1, 0, 0)), (Vector((0, 0, 1)), Vector((0, 1, 0)))
            up = max(ups, key=lambda axis: (armature.matrix_world.to_3x3() @ axis).z)
    return Matrix((left, up.cross(left), up)).transposed()
