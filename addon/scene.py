"""Puts a head and its cameras into the scene, whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import bpy
from bpy.types import Context, Object
from mathutils import Vector

from . import stored
from .cameras import build_camera, look_through

if TYPE_CHECKING:
    from lifemask.blender.parcel import Parcel

SPACING = 0.3  # metres between heads
MADE = ("collections", "objects", "meshes", "cameras", "materials", "images")


def add_head(context: Context, parcel: "Parcel") -> Object:
    """Adds one collection, and leaves its head selected and active."""
    from .mesh import build_head  # imports NumPy, which enabling the add-on should not wait for

    scene, units = context.scene, context.scene.unit_settings
    units_per_metre = 1 if units.system == "NONE" else 1 / units.scale_length
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    with _removed_on_failure():
        texture, *photos = parcel.pictures
        head = build_head(parcel, texture, units_per_metre)
        head.location = _free_place(context, units_per_metre)
        stored.write_fit(head, parcel.fit)
        cameras = [
            build_camera(head, index, shot, photos[index] if photos else None, scene, units_per_metre)
            for index, shot in enumerate(parcel.shots)
        ]
        collection = bpy.data.collections.new(head.name)
        for made in (head, *cameras):
            collection.objects.link(made)
        scene.collection.children.link(collection)
    if scene.camera is None:
        look_through(scene, cameras[0])
    context.view_layer.update()
    for other in context.view_layer.objects.selected[:]:
        other.select_set(False)
    head.select_set(True)
    context.view_layer.objects.active = head
    return head


def _free_place(context: Context, units_per_metre: float) -> Vector:
    """The 3D cursor, but not inside another head nor, with a window, a solid such as the default cube."""
    place, spacing = context.scene.cursor.location.copy(), SPACING * units_per_metre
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
def _removed_on_failure() -> Iterator[None]:
    def blocks() -> set[bpy.types.ID]:
        return {block for kind in MADE for block in getattr(bpy.data, kind)}

    before = blocks()
    try:
        yield
    except BaseException:
        bpy.data.batch_remove(blocks() - before)
        raise
