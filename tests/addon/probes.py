"""What the tests read from Blender."""

import os
import subprocess
import sys

import numpy as np

KINDS = "scenes collections objects meshes armatures cameras materials images shape_keys".split()  # noqa: SIM905


def in_another_blender(script, path):
    """Judged by its output, since bpy 4.2 crashes on exit once its glTF importer has run."""
    command = [sys.executable, "-c", script + "print('all checks passed', flush=True)", path]
    without_add_on = os.environ | {"BLENDER_USER_RESOURCES": str(path.parent)}
    result = subprocess.run(command, capture_output=True, text=True, env=without_add_on)
    assert "all checks passed" in result.stdout, result.stderr


def census(bpy):
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in KINDS}


def points(elements):
    elements.foreach_get("co", values := np.empty(3 * len(elements), "f"))
    return values.reshape(-1, 3)


def shown(bpy, mesh):
    """Its vertices in the world, after keys, bones and modifiers."""
    evaluated = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    matrix = np.array(evaluated.matrix_world)
    return points(evaluated.data.vertices) @ matrix[:3, :3].T + matrix[:3, 3]


def members(head, group):
    """The vertices that belong wholly to a vertex group."""
    index = head.vertex_groups[group].index
    return [
        vertex.index
        for vertex in head.data.vertices
        for each in vertex.groups
        if each.group == index and each.weight > 0.999
    ]


def values(head):
    return {key.name: round(key.value, 4) for key in head.data.shape_keys.key_blocks[1:] if key.value}


def gap(first, second):
    return np.abs(first - second).max()
