"""Puts a take on faces: their keys, the bones that turn them, and the scene's frame range."""

from typing import TYPE_CHECKING

import bpy
from bpy.types import Object, Scene

from . import stored
from .actions import Curve, Part, play
from .expression import expression_keys, set_expression
from .faces import arkit_keys, armature_of
from .rig import FACE_BONES
from .turns import skull_of, turns_of

if TYPE_CHECKING:
    from lifemask.tracking.take import Take

UNTOUCHED_END = 250  # of a new scene
ROTATIONS = ("rotation_euler", "rotation_quaternion", "rotation_axis_angle")


def apply_take(scene: Scene, faces: list[Object], take: "Take", name: str, start: int, turn_head: bool) -> list[str]:
    """Returns what the user should be told."""
    frames, had_actions = start + take.times * scene.render.fps / scene.render.fps_base, bool(bpy.data.actions)
    armatures = list(dict.fromkeys(filter(None, map(armature_of, faces))))
    turned = [each for each in armatures if turn_head and take.head_angles.any() and skull_of(each)]
    # A head on a body whose own face is animated too would turn twice.
    leading = [each for each in turned if not any(each in other.children_recursive for other in turned)]
    parts = [
        _bones(each, [face for face in faces if armature_of(face) == each], take, each in leading) for each in armatures
    ]
    parts += [_keys(face, take) for face in {face.data: face for face in faces}.values()]
    play(name, frames, parts)
    for head in filter(stored.is_head, faces):
        set_expression(head, {})
    last = round(frames[-1])
    if last > scene.frame_end or (scene.frame_end == UNTOUCHED_END and last > scene.frame_start and not had_actions):
        scene.frame_end = last
    if turn_head and take.head_angles.any() and not turned:
        return [f"{faces[0].name} has no armature with a head bone, so the head's turns were left out."]
    return []


def _keys(face: Object, take: "Take") -> Part:
    curves = [Curve(key.path_from_id("value"), 0, "Expression", take.curve(name)) for key, name in arkit_keys(face)]
    others = expression_keys(face) if stored.is_head(face) else ()
    return Part(face.data.shape_keys, face.name, curves, tuple(key.path_from_id("value") for key in others))


def _bones(armature: Object, faces: list[Object], take: "Take", head: bool) -> Part:
    """The eyes' bones turn only where no key does that."""
    eyes = take.eye_angles.any() and not any("eyeLook" in name for face in faces for _, name in arkit_keys(face))
    turns = turns_of(armature, take, head, bool(eyes))
    rested = [turn.bone.path_from_id(field) for turn in turns for field in ROTATIONS]
    if stored.is_rig(armature):
        rested += [bone.path_from_id() for bone in armature.pose.bones if bone.name in FACE_BONES]
    return Part(armature, armature.name, [curve for turn in turns for curve in turn.curves()], tuple(rested))
