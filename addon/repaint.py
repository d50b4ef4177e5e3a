"""Gives a head its newly baked maps, under whatever the user has painted on the old ones.

An image is replaced and never changed, since undo does not bring pixels back.
"""

import bpy
from bpy.types import Image, Object

from lifemask.blender.pixels import encode_png, with_paint

from . import stored
from .images import BAKED, MAP, baked_image, is_untouched, packed_image, pixels_of
from .materials import image_nodes, map_of


def repaint(head: Object, maps: dict[str, bytes]) -> list[str]:
    """Returns warnings."""
    _part_from_other_heads(head)
    warnings = []
    for name, baked in maps.items():
        images = {node.image for node in image_nodes(head) if node.image.get(MAP) == name}
        for old in images or set(filter(None, (map_of(slot.material, name) for slot in head.material_slots))):
            if is_untouched(old):
                _replace(head, old, baked_image(old.name, name, baked))
            elif merged := _merged(old, name, baked):
                _replace(head, old, baked_image(old.name, name, baked, merged))
            else:
                warnings.append(f"{old.name} may be your own work, so it stays. {_set_aside(head, name, baked)}")
    return warnings


def _merged(old: Image, name: str, baked: bytes) -> bytes | None:
    if BAKED not in old or not all(old.size):
        return None
    bakes = [packed_image("Lifemask", data, name == "albedo") for data in (old[BAKED], baked)]
    painted, before, after = (pixels_of(image) for image in (old, *bakes))
    bpy.data.batch_remove(bakes)
    return encode_png(with_paint(painted, before, after)) if painted.shape == before.shape == after.shape else None


def _replace(head: Object, old: Image, new: Image) -> None:
    if any(node.image == old for other in _other_heads(head) for node in image_nodes(other)):
        for node in image_nodes(head):
            if node.image == old:
                node.image = new
        return
    name, old.name = old.name, f"{old.name} before"
    old.user_remap(new)
    new.name = name
    if not old.is_dirty:  # otherwise it stays until the file is saved, so that an undo finds its strokes
        bpy.data.images.remove(old)


def _set_aside(head: Object, name: str, baked: bytes) -> str:
    title = f"{head.name} new {name}"
    if (earlier := bpy.data.images.get(title)) and earlier.users == earlier.use_fake_user and is_untouched(earlier):
        bpy.data.images.remove(earlier)
    image = baked_image(title, name, baked)
    image.use_fake_user = True
    return f"The new bake is the image {image.name}."


def _part_from_other_heads(head: Object) -> None:
    """A duplicate shares its materials with the original, whose look must not change."""
    shared = {slot.material for other in _other_heads(head) for slot in other.material_slots}
    for slot in head.material_slots:
        if slot.material and slot.material in shared:
            slot.material = slot.material.copy()


def _other_heads(head: Object) -> list[Object]:
    return [other for other in bpy.data.objects if other != head and stored.is_head(other)]
