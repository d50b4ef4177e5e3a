"""The meshes that a take can animate: any with ARKit's keys."""

import bpy
from bpy.types import Context, Object, ShapeKey

from lifemask.errors import LifemaskError
from lifemask.tracking.key_names import match_keys

from . import stored


def arkit_keys(mesh: Object) -> list[tuple[ShapeKey, str]]:
    """Each with ARKit's name for it."""
    if mesh.type != "MESH" or not (keys := mesh.data.shape_keys):
        return []
    return [(keys.key_blocks[name], key) for name, key in match_keys(tuple(keys.key_blocks.keys())).items()]


def armature_of(mesh: Object) -> Object | None:
    """The one that deforms or carries it."""
    armatures = (modifier.object for modifier in mesh.modifiers if modifier.type == "ARMATURE")
    return next((each for each in (*armatures, mesh.parent) if each and each.type == "ARMATURE"), None)


def chosen_faces(context: Context) -> list[Object]:
    """All of each selected character, since its teeth and lashes must move with its skin. The active one is first."""
    active = context.active_object
    selected = sorted(context.selected_objects or filter(None, [active]), key=lambda each: each != active)
    chosen = [stored.head_of(each) or each for each in selected]
    roots = set(filter(None, (each if each.type in ("ARMATURE", "EMPTY") else armature_of(each) for each in chosen)))
    below = {child for root in roots for child in root.children_recursive}
    related = [each for each in context.scene.objects if each in below or (roots and armature_of(each) in roots)]
    return [each for each in dict.fromkeys(chosen + related) if arkit_keys(each)]


def check_editable(faces: list[Object]) -> None:
    for face in faces:
        for block in filter(None, (face.data.shape_keys, armature_of(face))):
            if block.library:
                raise LifemaskError(f"{face.name} is linked from another file. Make it local to animate it.")


def find_again(identifiers: list[int]) -> list[Object]:
    """Those that are still in a scene. An undo step meanwhile spoils references, but keeps each `session_uid`."""
    present = {each.session_uid: each for scene in bpy.data.scenes for each in scene.objects}
    return [face for face in map(present.get, identifiers) if face and arkit_keys(face)]
