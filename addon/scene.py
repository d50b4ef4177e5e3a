"""Puts a head, its rig and its cameras into the scene, whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import bpy
from bpy.types import Context, Object
from mathutils import Vector

from . import stored
from .cameras import build_camera, look_through
from .rig import bind, build_rig
from .state import data_blocks, select, units_per_metre

if TYPE_CHECKING:
    from lifemask.blender.parcel import Parcel

SPACING = 0.3  # metres between heads


def add_head(context: Context, parcel: "Parcel") -> Object:
    """Adds one collection, and leaves its head active. Its rig is selected too, so that they move and copy as one."""
    from .mesh import build_head  # imports NumPy, which enabling the add-on should not wait for

    scene, scale = context.scene, units_per_metre(context.scene)
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    with undone_on_failure(context):
        place, photos = _free_place(context, scale), parcel.pictures[len(parcel.maps) :]
        head = build_head(parcel, scale)
        stored.write_fit(head, parcel.fit, parcel.brief)
        cameras = [
            build_camera(head, index, shot, photos[index] if photos else None, scene, scale)
            for index, shot in enumerate(parcel.shots)
        ]
        collection = bpy.data.collections.new(head.name)
        scene.collection.children.link(collection)
        rig = build_rig(context, f"{head.name} rig", collection, parcel, scale)
        rig.location = head.location = place
        bind(head, rig)
        for made in (head, *cameras):
            collection.objects.link(made)
    if scene.camera is None:
        look_through(scene, cameras[0])
    context.view_layer.update()
    select(context, head, [head, rig])
    return head


def _free_place(context: Context, scale: float) -> Vector:
    """The 3D cursor, but not inside another head nor, with a window, a solid such as the default cube."""
    place, spacing = context.scene.cursor.location.copy(), SPACING * scale
    depsgraph, up = context.evaluated_depsgraph_get(), Vector((0, 0, 1))
    if not bpy.app.background:
        hit, exit_point, normal, _, solid, _ = context.scene.ray_cast(depsgraph, place, up)
        if (
            hit
            and normal.z > 0
            and not stored.is_head(solid)
            and context.scene.ray_cast(depsgraph, place, -up)[4] == solid
        ):
            place = exit_point + up * spacing / 4
    taken = [other.matrix_world.translation for other in context.scene.objects if stored.is_head(other)]
    while any((other - place).length < 0.9 * spacing for other in taken):
        place.x += spacing
    return place


@contextmanager
def undone_on_failure(context: Context) -> Iterator[None]:
    before, selection = data_blocks(), (context.active_object, context.selected_objects)
    try:
        yield
    except BaseException:
        bpy.data.batch_remove(data_blocks() - before)
        select(context, *selection)
        raise
