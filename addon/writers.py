"""Turns a head in the scene into the bytes of its files, through Blender's own exporters."""

import os
import tempfile
from functools import cache
from math import pi
from pathlib import Path

import addon_utils
import bmesh
import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix

from lifemask.blender.morphs import with_morph_normals
from lifemask.blender.pixels import sample, to_srgb
from lifemask.errors import OutputError
from lifemask.files import obj_stem

from .images import pixels_of
from .materials import SOCKETS, map_of, shader_of
from .staging import Stage, staged

Y_UP = {"forward_axis": "NEGATIVE_Z", "up_axis": "Y"}


def encode(context: Context, head: Object, path: Path) -> dict[Path, bytes]:
    suffix = path.suffix.lower()
    with tempfile.TemporaryDirectory() as folder, staged(context, head, for_blender=suffix == ".blend") as stage:
        stem = obj_stem(path).replace(" ", "_20") if suffix == ".obj" else "head"  # Blender would rename for a space
        draft = Path(folder, stem + suffix)
        try:
            WRITERS[suffix](stage, draft)
        except RuntimeError as error:
            raise OutputError(f"Cannot write {path}: Blender's exporter failed. {error}") from error
        beside = {path.with_name(file.name): file.read_bytes() for file in draft.parent.glob("*.*") if file != draft}
        return beside | {path: _without_paths(draft.read_bytes(), folder, bpy.data.filepath)}


def _without_paths(data: bytes, *paths: str) -> bytes:
    """Blender notes where it wrote and from which file, which can name the user. The formats need the length kept."""
    for path in map(os.fsencode, filter(None, paths)):
        data = data.replace(path, b".".ljust(len(path), b"/"))
    return data


def _glb(stage: Stage, path: Path) -> None:
    """This exporter moves the window to the scene that it writes, so the copy visits the user's instead."""
    _enable("io_scene_gltf2")
    visitors = bpy.data.collections.new("Lifemask")
    for made in stage.scene.objects:
        visitors.objects.link(made)
    with bpy.context.temp_override(**stage.home, active_object=None):
        bpy.context.scene.collection.children.link(visitors)
        bpy.context.view_layer.update()
        bpy.ops.export_scene.gltf(
            filepath=str(path),
            export_format="GLB",
            collection=visitors.name,
            use_active_scene=True,
            export_current_frame=True,
            export_animations=False,
            export_morph_normal=False,
            export_tangents=any(map_of(material, "normal") for material in stage.head.data.materials),
            export_copyright=stage.terms,
        )
    path.write_bytes(with_morph_normals(path.read_bytes()))


def _fbx(stage: Stage, path: Path) -> None:
    """In centimetres and with Y up in the data itself, so that an engine finds no scale or rotation on any node."""
    _enable("io_scene_fbx")
    stage.scene.unit_settings.scale_length = 0.01
    to_file = Matrix.Rotation(-pi / 2, 4, "X") @ Matrix.Scale(100, 4)
    stage.head.data.transform(to_file, shape_keys=True)
    if stage.rig:
        stage.rig.data.transform(to_file)
        stage.rig.data.update_tag()
    (stage.rig or stage.head).rotation_euler.x = pi / 2  # the exporter turns it back
    bpy.context.view_layer.update()
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        apply_scale_options="FBX_SCALE_ALL",
        use_mesh_modifiers=False,
        mesh_smooth_type="FACE",
        add_leaf_bones=False,
        path_mode="COPY",
        embed_textures=True,
        bake_anim=False,
    )


def _obj(stage: Stage, path: Path) -> None:
    maps = {map_of(material, name): name for material in stage.head.data.materials for name in SOCKETS}
    for image, name in ((image, name) for image, name in maps.items() if image):
        file = path.with_name(f"{path.stem}_{name}{Path(image.filepath_raw).suffix}")
        if file.exists():  # the user has given some part a map of its own
            file = file.with_stem(f"{file.stem}_{Path(image.filepath_raw).stem}")
        file.write_bytes(image.packed_file.data)
        image.filepath_raw = str(file)
    bpy.ops.wm.obj_export(filepath=str(path), path_mode="STRIP", export_pbr_extensions=True, **Y_UP)
    for text in (path, path.with_suffix(".mtl")):  # their comments name the open file
        text.write_bytes(b"".join(line for line in text.read_bytes().splitlines(True) if not line.startswith(b"#")))


def _ply(stage: Stage, path: Path) -> None:
    """PLY has no materials, so the texture goes to the vertices and invisible parts go altogether."""
    mesh = stage.head.data
    _paint_vertices(mesh)
    alphas = [shader.inputs["Alpha"] if (shader := shader_of(material)) else None for material in mesh.materials]
    if clear := {index for index, alpha in enumerate(alphas) if alpha and not (alpha.default_value or alpha.links)}:
        edited = bmesh.new()
        edited.from_mesh(mesh)
        faces = [face for face in edited.faces if face.material_index in clear]
        bmesh.ops.delete(edited, geom=faces, context="FACES_ONLY")
        edited.to_mesh(mesh)
        edited.free()
    bpy.ops.wm.ply_export(filepath=str(path), export_uv=False, export_triangulated_mesh=True, **Y_UP)


def _paint_vertices(mesh: bpy.types.Mesh) -> None:
    def read(elements: bpy.types.bpy_prop_collection, field: str, kind: str = "i") -> np.ndarray:
        elements.foreach_get(field, values := np.empty(len(elements), kind).ravel())
        return values

    corners = read(mesh.loops, "vertex_index")
    slots = read(mesh.polygons, "material_index").repeat(read(mesh.polygons, "loop_total"))
    layer = next((layer for layer in mesh.uv_layers if layer.active_render), None)
    colours, pixels_once = np.ones((len(mesh.vertices), 4), "f"), cache(pixels_of)
    for slot, material in enumerate(mesh.materials):
        if layer and (image := map_of(material, "albedo")):
            uvs = read(layer.uv, "vector", "2f").reshape(-1, 2)
            colours[corners[slots == slot]] = sample(pixels_once(image), uvs[slots == slot])
        elif shader := shader_of(material):
            colours[corners[slots == slot]] = to_srgb(np.array(shader.inputs["Base Color"].default_value))
    painted = mesh.color_attributes.active_color = mesh.color_attributes.new("Albedo", "FLOAT_COLOR", "POINT")
    painted.data.foreach_set("color_srgb", colours.ravel())


def _blend(stage: Stage, path: Path) -> None:
    bpy.data.libraries.write(str(path), {stage.scene})


def _enable(exporter: str) -> None:
    """For this run of Blender only, if the user has it turned off."""
    if not addon_utils.check(exporter)[1]:
        addon_utils.enable(exporter)


WRITERS = {".glb": _glb, ".fbx": _fbx, ".obj": _obj, ".ply": _ply, ".blend": _blend}
