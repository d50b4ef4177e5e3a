"""A copy of a head for export, in a scene of its own that is gone afterwards. It leads to none of the user's data."""

from array import array
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import bpy
from bpy.types import ID, Collection, Context, Object, Scene
from mathutils import Matrix

from . import stored
from .cameras import look_through
from .expression import expression_keys
from .images import CHECKSUM, packed_image, without_metadata
from .modifiers import apply_modifiers
from .rig import CONTROLS, bind, editing, mesh_to_rig, set_up_controls
from .state import data_blocks, select, units_per_metre


@dataclass(frozen=True)
class Stage:
    """In metres, at the origin and at rest."""

    scene: Scene
    head: Object
    rig: Object | None
    terms: str  # of the model that it was made with
    home: dict[str, object]  # the context that the user is in


@contextmanager
def staged(context: Context, original: Object, for_blender: bool) -> Iterator[Stage]:
    """`for_blender` keeps what only Blender can use: the control bones, the cameras and the fit."""
    context.view_layer.update()
    to_metres = Matrix.Scale(1 / units_per_metre(context.scene), 4)
    to_stage, own_rig = to_metres @ mesh_to_rig(original), stored.rig_of(original)
    for edited in filter(None, (original, own_rig)):
        edited.update_from_editmode()
    home, before = {"scene": context.scene, "view_layer": context.view_layer}, data_blocks()
    with ExitStack() as afterwards:
        copier = _Copier(afterwards)
        try:
            scene = bpy.data.scenes.new("Lifemask")
            scene.render.filepath = "//"
            collection = copier.name(bpy.data.collections.new("Head"), original.name)
            scene.collection.children.link(collection)
            # The window stays on the user's scene: going back to it would play its animation over an unkeyed pose.
            with context.temp_override(scene=scene, view_layer=scene.view_layers[0], active_object=None):
                head = _head(context, original, copier)
                collection.objects.link(head)
                head.data.transform(to_stage, shape_keys=True)
                if rig := own_rig and _rig(context, own_rig, collection, to_metres, for_blender):
                    copier.name(rig, own_rig.name if for_blender else "Armature")  # Unreal makes no bone of this name
                    bind(head, rig)
                if for_blender:
                    head[stored.FIT] = original[stored.FIT]
                    _cameras(original, head, to_stage, copier)
                    for camera in head.children[:1] if stored.views(head) else ():
                        look_through(scene, camera)
                context.view_layer.update()
                select(context, head, filter(None, (head, rig)))
                yield Stage(scene, head, rig, stored.model_of(original)[1], home)
        finally:
            bpy.data.batch_remove(data_blocks() - before)


class _Copier:
    """Makes copies that bear their originals' names, which those get back `afterwards`."""

    def __init__(self, afterwards: ExitStack) -> None:
        self._afterwards, self._copies = afterwards, dict[ID, ID]()

    def name(self, copy: ID, name: str) -> ID:
        for other in data_blocks() - {copy}:
            if other.name == name and other.id_type == copy.id_type and not other.library:
                self._afterwards.callback(setattr, other, "name", name)
                other.name = "Set aside"
        copy.name = name
        return copy

    def shading(self, original: ID) -> ID:
        """A material, node group or image, and all that it uses in turn."""
        if original not in self._copies:
            name = original.name
            if original.id_type == "IMAGE":
                if CHECKSUM not in original:  # its name is likely its file's
                    name = f"Texture {sum(each.id_type == 'IMAGE' for each in self._copies) + 1}"
                copy = packed_image(name, without_metadata(original), not original.colorspace_settings.is_data)
                copy.filepath_raw = f"//textures/{bpy.path.clean_name(name)}{copy.filepath_raw[-4:]}"
            else:
                copy = _detached(original)
                if tree := getattr(copy, "node_tree", copy):
                    tree.animation_data_clear()
                    for node in tree.nodes:
                        for field in ("image", "node_tree", "object"):
                            if used := getattr(node, field, None):
                                setattr(node, field, None if field == "object" else self.shading(used))
            self._copies[original] = self.name(copy, name)
        return self._copies[original]


def _detached(original: ID) -> ID:
    """A copy without animation and custom properties, which can lead to anything in the file."""
    copy = original.copy()
    copy.animation_data_clear()
    for name in list(copy.keys()):
        del copy[name]
    return copy


def _head(context: Context, original: Object, copier: _Copier) -> Object:
    source = original.copy()
    source.animation_data_clear()
    source.data = _detached(original.data)
    if keys := source.data.shape_keys:
        driven = {driver.data_path for driver in keys.animation_data.drivers} if keys.animation_data else ()
        keys.animation_data_clear()
        for key in (*expression_keys(source), *(key for key in keys.key_blocks if key.path_from_id("value") in driven)):
            key.value = 0
        # Blender shows the first key, FBX takes the vertices, and a script can change one without the other.
        keys.reference_key.points.foreach_get("co", basis := array("f", [0]) * 3 * len(source.data.vertices))
        source.data.vertices.foreach_set("co", basis)
    head = copier.name(bpy.data.objects.new("Head", source.data), original.name)
    apply_modifiers(context, source, head)
    copier.name(head.data, head.name)
    shown = [slot.material for slot in original.material_slots]
    for index, material in enumerate(shown + head.data.materials[len(shown) :]):  # a modifier can add some
        head.data.materials[index] = material and copier.shading(material)
    return head


def _rig(context: Context, original: Object, collection: Collection, to_metres: Matrix, with_controls: bool) -> Object:
    rig = bpy.data.objects.new("Armature", _detached(original.data))
    collection.objects.link(rig)
    rig.data.transform(to_metres)
    rig.data.pose_position = "POSE"
    with editing(context, rig) as bones:
        for bone in [bone for bone in bones if bone.name in CONTROLS and not with_controls]:
            bones.remove(bone)
    if with_controls:
        set_up_controls(rig)
    return rig


def _cameras(original: Object, head: Object, to_stage: Matrix, copier: _Copier) -> None:
    for source in (child for child in original.children if child.type == "CAMERA" and stored.VIEW in child):
        lens, name = _detached(source.data), source.name
        lens.background_images.clear()
        lens.dof.focus_object, size = None, to_stage.median_scale
        lens.clip_start, lens.clip_end, lens.display_size = lens.clip_start * size, lens.clip_end * size, 0.1
        camera = copier.name(bpy.data.objects.new(name, copier.name(lens, name)), name)
        location, rotation, _ = (to_stage @ source.matrix_parent_inverse @ source.matrix_basis).decompose()
        camera.parent, camera.matrix_basis = head, Matrix.LocRotScale(location, rotation, None)
        stored.mark_camera(camera, source[stored.VIEW])
        head.users_collection[0].objects.link(camera)
