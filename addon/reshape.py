"""Adds a refit's differences to a head's mesh, keys and bones, so that what the user has done to them stays."""

from typing import TYPE_CHECKING

import bpy
import numpy as np
from bpy.types import Context, Mesh, Object
from mathutils import Matrix, Vector

from . import stored
from .expression import expression_keys
from .mesh import write_places
from .rig import AIMS, LOOK, editing, mesh_to_rig, note_centre
from .state import select

if TYPE_CHECKING:
    from lifemask.arrays import FloatArray
    from lifemask.blender.parcel import Change


def reshape(context: Context, head: Object, change: "Change") -> None:
    rig, to_rig = stored.rig_of(head), mesh_to_rig(head)
    for changed in filter(None, (head, rig)):
        if changed.data.users - changed.data.use_fake_user > 1:  # a linked duplicate keeps a fit of its own
            changed.data = changed.data.copy()
    mesh, ours = head.data, {key.name for key in expression_keys(head)}
    key_moves = {name: moves for name, moves in zip(change.key_names, change.key_moves, strict=True) if name in ours}
    for key in mesh.shape_keys.key_blocks if mesh.shape_keys else ():
        # A key that is relative to one of ours must follow that one.
        moves = key_moves.get(key.name, key_moves.get(key.relative_key.name, 0))
        _write(key.points, _read(key.points) + change.moves + moves)
    _write(mesh.vertices, _read(mesh.vertices) + change.moves)
    if stored.PLACES not in mesh.attributes:
        write_places(mesh, change.places)
    mesh.update()
    if rig and not rig.data.library:
        _move_bones(context, rig, change, to_rig.to_3x3())
        note_centre(head, rig, to_rig)


def _move_bones(context: Context, rig: Object, change: "Change", to_rig: Matrix) -> None:
    """Through a stand-in, since a hidden rig cannot enter Edit Mode."""
    selection, stand_in = (context.active_object, context.selected_objects), bpy.data.objects.new("Lifemask", rig.data)
    context.scene.collection.objects.link(stand_in)
    try:
        with editing(context, stand_in) as bones:
            moves = change.joint_moves | {LOOK: change.target_move}
            moves |= {aim: moves[eye] for eye, aim in AIMS.items()}
            for bone in bones:
                if bone.name in moves:  # without turning it, so that poses and keyframes mean what they did
                    bone.translate(to_rig @ Vector(moves[bone.name]))
            for aim in (bones[name] for name in AIMS.values() if name in bones and LOOK in bones):
                aim.tail = aim.head + aim.length * (bones[LOOK].head - aim.head).normalized()
    finally:
        bpy.data.objects.remove(stand_in)
        context.view_layer.update()
        select(context, *selection)


class Preview:
    """Moves what shows of a mesh while a pin is dragged, and puts it back."""

    def __init__(self, mesh: Mesh) -> None:
        keys = mesh.shape_keys.key_blocks if mesh.shape_keys else ()
        showing = [key for key in keys if key.value or key == mesh.shape_keys.reference_key]
        parts = {key.name: key.points for key in (*showing, *(key.relative_key for key in showing))}
        self._mesh, self._parts = mesh, [(points, _read(points)) for points in parts.values() or [mesh.vertices]]

    def show(self, moves: "FloatArray | int") -> None:
        for points, positions in self._parts:
            _write(points, positions + moves)
        self._mesh.update_tag()


def _read(points: bpy.types.bpy_prop_collection) -> "FloatArray":
    points.foreach_get("co", positions := np.empty(3 * len(points), "f"))
    return positions.reshape(-1, 3)


def _write(points: bpy.types.bpy_prop_collection, positions: "FloatArray") -> None:
    points.foreach_set("co", positions.astype("f", copy=False).ravel())
