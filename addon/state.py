"""Small things that several jobs ask of Blender: units, selection, and which data exists."""

from collections.abc import Iterable

import bpy
from bpy.types import ID, Context, Object, Scene

KINDS = "scenes collections objects meshes armatures cameras materials node_groups images".split()  # noqa: SIM905


def units_per_metre(scene: Scene) -> float:
    return 1 if scene.unit_settings.system == "NONE" else 1 / scene.unit_settings.scale_length


def select(context: Context, active: Object | None, selected: Iterable[Object]) -> None:
    for other in context.view_layer.objects.selected[:]:
        other.select_set(False)
    for chosen in selected:
        chosen.select_set(True)
    context.view_layer.objects.active = active


def data_blocks() -> set[ID]:
    """All of the kinds that the add-on makes."""
    return {block for kind in KINDS for block in getattr(bpy.data, kind)}
