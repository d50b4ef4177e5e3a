"""Builds the head object: mesh, UVs, parts, materials and shape keys."""

from typing import TYPE_CHECKING

import bpy
from bpy.types import Image, Material, Object

from .images import packed_image

if TYPE_CHECKING:
    from lifemask.blender.parcel import Parcel


def build_head(parcel: "Parcel", texture: bytes, units_per_metre: float) -> Object:
    vertices, mesh = parcel.vertices * units_per_metre, bpy.data.meshes.new("Head")
    mesh.from_pydata(vertices.tolist(), [], parcel.quads.tolist(), shade_flat=False)
    mesh.uv_layers.new().data.foreach_set("uv", parcel.uvs.ravel())
    head = bpy.data.objects.new("Head", mesh)

    albedo = packed_image(f"{head.name} albedo", texture)
    for index, (part, roughness) in enumerate(parcel.roughness.items()):
        mesh.materials.append(_material(part, albedo, roughness))
        head.vertex_groups.new(name=part).add(parcel.quads[parcel.quad_parts == index].ravel().tolist(), 1, "REPLACE")
    mesh.polygons.foreach_set("material_index", parcel.quad_parts)

    head.shape_key_add(name="Basis", from_mix=False)
    for name, offsets in zip(parcel.key_names, parcel.key_offsets, strict=True):
        key = head.shape_key_add(name=name, from_mix=False)
        key.points.foreach_set("co", (vertices + offsets * units_per_metre).astype("f").ravel())
        key.value = 0  # Blender 5 starts at 1
    mesh.update()
    return head


def _material(name: str, albedo: Image, roughness: float) -> Material:
    material = bpy.data.materials.new(name)
    if material.node_tree is None:  # before Blender 5
        material.use_nodes = True
    nodes = material.node_tree.nodes
    shader = next(node for node in nodes if node.type == "BSDF_PRINCIPLED")  # its name follows the user's language
    shader.inputs["Roughness"].default_value = material.roughness = roughness
    picture = nodes.active = nodes.new("ShaderNodeTexImage")
    picture.image, picture.location = albedo, (shader.location.x - 320, shader.location.y)
    material.node_tree.links.new(picture.outputs["Color"], shader.inputs["Base Color"])
    return material
