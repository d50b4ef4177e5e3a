"""Applies modifiers to a mesh with shape keys, which Blender and its exporters cannot do."""

import bpy
import numpy as np
from bpy.types import Context, Object

from lifemask.arrays import FloatArray
from lifemask.errors import OutputError

KEY_SETTINGS = ("slider_min", "slider_max", "value", "mute")


def apply_modifiers(context: Context, source: Object, result: Object) -> None:
    """Gives `result` the mesh and keys that `source`, a copy that may be spoilt, shows when no armature moves it."""
    for modifier in source.modifiers[:]:
        if modifier.type == "ARMATURE" or not modifier.show_viewport:
            source.modifiers.remove(modifier)
    if not source.modifiers:
        return
    keys = source.data.shape_keys.key_blocks[:] if source.data.shape_keys else []
    settings = [{name: getattr(key, name) for name in KEY_SETTINGS} for key in keys]
    for key in keys:
        key.slider_min, key.slider_max, key.value, key.mute = 0, 1, 0, False
    source.hide_viewport = source.show_only_shape_key = False
    context.scene.collection.objects.link(source)
    depsgraph = context.evaluated_depsgraph_get()
    evaluated = source.evaluated_get(depsgraph)
    result.data = bpy.data.meshes.new_from_object(evaluated, preserve_all_data_layers=True, depsgraph=depsgraph)
    for key, setting in zip(keys, settings, strict=True):
        key.value = 1
        points, key.value = _shown(context, source), 0
        if len(points) != 3 * len(result.data.vertices):
            names = ", ".join(source.modifiers.keys())
            raise OutputError(f"With the head's modifiers ({names}), {key.name} changes the number of vertices.")
        applied = result.shape_key_add(name=key.name, from_mix=False)
        applied.points.foreach_set("co", points)
        for name, value in setting.items():
            setattr(applied, name, value)
    context.scene.collection.objects.unlink(source)


def _shown(context: Context, source: Object) -> FloatArray:
    evaluated = source.evaluated_get(context.evaluated_depsgraph_get())
    positions = evaluated.to_mesh().attributes["position"].data
    positions.foreach_get("vector", points := np.empty(3 * len(positions), "f"))
    evaluated.to_mesh_clear()
    return points
