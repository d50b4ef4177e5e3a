"""The head's armature: the library's five bones, and the controls that aim the eyes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import bpy
from bpy.types import ArmatureEditBones, Collection, Context, Object
from mathutils import Matrix, Vector

from . import stored
from .state import select

if TYPE_CHECKING:
    from lifemask.blender.parcel import Parcel

HEAD, LOOK = "head", "look"
AIMS = {"eye.L": "aim.L", "eye.R": "aim.R"}
CONTROLS = (LOOK, *AIMS.values())
FACE_BONES = ("jaw", *AIMS, LOOK)  # what these do, the keys can do too
INSIDE = {"jaw": 0.9, "eye.L": 0.3, "eye.R": 0.3}  # of their length, or they would show through the face
CONTROL_LENGTH = 0.025  # metres


def build_rig(context: Context, name: str, collection: Collection, parcel: "Parcel", units_per_metre: float) -> Object:
    rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    collection.objects.link(rig)
    with editing(context, rig) as bones:

        def add(name: str, parent: str, head: Vector, tail: Vector) -> None:
            bone = bones.new(name)
            bone.parent, bone.use_deform = bones.get(parent), name not in CONTROLS
            bone.head, bone.tail = head * units_per_metre, tail * units_per_metre
            bone.align_roll(Vector((1, 0, 0)).cross(bone.vector))  # so that every bone's X is the head's left

        target = Vector(parcel.target)
        for joint in parcel.joints:
            start = Vector(joint.head)
            add(joint.name, joint.parent, start, start.lerp(joint.tail, INSIDE.get(joint.name, 1)))
            if joint.name in AIMS:
                add(AIMS[joint.name], HEAD, start, start + CONTROL_LENGTH * (target - start).normalized())
        add(LOOK, HEAD, target, target + Vector((0, 0, CONTROL_LENGTH)))
    shown, hidden = rig.data.collections.new("Face"), rig.data.collections.new("Mechanism")
    for bone in rig.data.bones:
        (hidden if bone.name in AIMS.values() else shown).assign(bone)
    hidden.is_visible, rig.data.display_type = False, "STICK"
    set_up_controls(rig)
    return rig


def set_up_controls(rig: Object) -> None:
    """A hidden bone tracks the target and its eye adds that turn to its own, so the eye can still be posed by hand."""
    stored.mark_rig(rig)
    for bone in rig.pose.bones:
        bone.rotation_mode = "XYZ"
    for eye, aim in AIMS.items():
        if not {eye, aim, LOOK} <= set(rig.pose.bones.keys()):
            continue
        track = rig.pose.bones[aim].constraints.new("DAMPED_TRACK")
        track.target, track.subtarget = rig, LOOK
        turn = rig.pose.bones[eye].constraints.new("COPY_ROTATION")
        turn.target, turn.subtarget, turn.mix_mode = rig, aim, "BEFORE"
        turn.target_space, turn.owner_space = "LOCAL_OWNER_ORIENT", "LOCAL"


@contextmanager
def editing(context: Context, rig: Object) -> Iterator[ArmatureEditBones]:
    """Bones can be added and removed only in Edit Mode, which every selected armature would enter."""
    context.view_layer.update()
    select(context, rig, [rig])
    with context.temp_override(active_object=rig):
        bpy.ops.object.mode_set(mode="EDIT")
        try:
            yield rig.data.edit_bones
        finally:
            bpy.ops.object.mode_set(mode="OBJECT")


def bind(head: Object, rig: Object) -> None:
    """The two must stand in one place. As with Ctrl+P, the head's own location stays the world's."""
    head.parent, head.matrix_parent_inverse = rig, rig.matrix_basis.inverted()
    head.modifiers.new("Armature", "ARMATURE").object = rig
    note_centre(head, rig, Matrix())


def note_centre(head: Object, rig: Object, to_rig: Matrix) -> None:
    if skull := rig.data.bones.get(HEAD):
        rig[stored.CENTRE] = skull.matrix_local.inverted() @ to_rig @ _centre(head) / skull.length


def rest_face(head: Object) -> None:
    if rig := stored.rig_of(head):
        for bone in rig.pose.bones:
            if bone.name in FACE_BONES:
                bone.matrix_basis = Matrix()


def mesh_to_rig(head: Object) -> Matrix:
    """Takes the mesh's coordinates to where its bones expect them.

    The two origins part when the head is moved without its rig, which should be ignored, and also when one origin is
    set anew, which should not. Where the mesh's centre was when it was bound tells which.
    """
    rig = stored.rig_of(head)
    if rig is None or stored.CENTRE not in rig or not (skull := rig.data.bones.get(HEAD)):
        return Matrix()
    centre, expected = _centre(head), skull.matrix_local @ (Vector(rig[stored.CENTRE]) * skull.length)
    readings = Matrix(), rig.matrix_world.inverted_safe() @ head.matrix_world
    return min(readings, key=lambda matrix: (matrix @ centre - expected).length)


def _centre(head: Object) -> Vector:
    """Of a sample of its vertices, since the panel asks at every redraw."""
    vertices = head.data.vertices
    sample = [vertices[index].co for index in range(0, len(vertices), len(vertices) // 200 + 1)]
    return sum(sample, Vector()) / max(len(sample), 1)


def is_off_rig(head: Object) -> bool:
    if (rig := stored.rig_of(head)) is None:
        return False
    slip = mesh_to_rig(head) - rig.matrix_world.inverted_safe() @ head.matrix_world
    return any(abs(entry) > 1e-3 for row in slip for entry in row)


def place(head: Object, world: Matrix) -> None:
    """Puts the rig's origin there, with the head on it."""
    rig, seat = stored.rig_of(head), mesh_to_rig(head)
    (rig or head).matrix_world = world
    if rig:
        head.parent, head.matrix_parent_inverse, head.matrix_basis = rig, Matrix(), seat
