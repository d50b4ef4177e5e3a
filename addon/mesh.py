"""Builds the head object: mesh, UVs, parts, materials and shape keys."""

from typing import TYPE_CHECKING

import bpy
import numpy as np
from bpy.types import Image, Material, Mesh, Object

from lifemask.options import INVISIBLE

from .images import packed_image

if TYPE_CHECKING:
    from lifemask.arrays import FloatArray
    from lifemask.blender.parcel import Parcel

UV_MAPS = ("UVMap", "Model UV")


def build_head(parcel: "Parcel", texture: bytes, units_per_metre: float) -> Object:
    vertices = (parcel.vertices * units_per_metre).astype("f")
    mesh = _mesh(parcel, vertices)
    head = bpy.data.objects.new("Head", mesh)

    albedo = packed_image(f"{head.name} albedo", texture)
    for index, (part, roughness) in enumerate(parcel.roughness.items()):
        mesh.materials.append(_material(part, albedo, roughness))
        members = np.unique(parcel.quads[parcel.quad_parts == index])
        head.vertex_groups.new(name=part).add(members.tolist(), 1, "REPLACE")
    mesh.polygons.foreach_set("material_index", parcel.quad_parts.astype("i"))

    head.shape_key_add(name="Basis", from_mix=False)
    for (name, limits), offsets in zip(parcel.key_ranges.items(), parcel.key_offsets, strict=True):
        key = head.shape_key_add(name=name, from_mix=False)
        key.points.foreach_set("co", (vertices + offsets * units_per_metre).astype("f", copy=False).ravel())
        key.slider_min, key.slider_max = limits
        key.value = 0  # Blender 5 starts at 1
    mesh.update()
    return head


def _mesh(parcel: "Parcel", vertices: "FloatArray") -> Mesh:
    mesh, quads = bpy.data.meshes.new("Head"), parcel.quads
    corners = np.ones(quads.shape, bool)
    corners[:, 3] = quads[:, 2] != quads[:, 3]
    counts = corners.sum(axis=1)
    for elements, count, field, values in (
        (mesh.vertices, len(vertices), "co", vertices.ravel()),
        (mesh.loops, counts.sum(), "vertex_index", quads[corners].astype("i")),
        (mesh.polygons, len(quads), "loop_start", (counts.cumsum() - counts).astype("i")),
    ):
        elements.add(int(count))
        elements.foreach_set(field, values)
    mesh.update(calc_edges=True)
    for name, uvs in zip(UV_MAPS, parcel.uvs, strict=False):
        mesh.uv_layers.new(name=name).uv.foreach_set("vector", uvs[corners].astype("f").ravel())
    return mesh


def _material(name: str, albedo: Image, roughness: float) -> Material:
    material = bpy.data.materials.new(name)
    if material.node_tree is None:  # before Blender 5
        material.use_nodes = True
    nodes = material.node_tree.nodes
    shader = next(node for node in nodes if node.type == "BSDF_PRINCIPLED")  # its name follows the user's language
    shader.inputs["Roughness"].default_value = material.roughness = roughness
    if name == INVISIBLE:
        shader.inputs["Alpha"].default_value = material.diffuse_color[3] = 0
        return material
    picture = nodes.active = nodes.new("ShaderNodeTexImage")
    picture.image, picture.location = albedo, (shader.location.x - 320, shader.location.y)
    material.node_tree.links.new(picture.outputs["Color"], shader.inputs["Base Color"])
    return material
