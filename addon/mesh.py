"""Builds the head object: mesh, UVs, parts, weights and shape keys."""

from typing import TYPE_CHECKING

import bpy
import numpy as np
from bpy.types import Mesh, Object, VertexGroup

from . import stored
from .images import baked_image
from .materials import build_material

if TYPE_CHECKING:
    from lifemask.arrays import FloatArray
    from lifemask.blender.parcel import Parcel

UV_MAPS = ("UVMap", "Model UV")


def build_head(parcel: "Parcel", units_per_metre: float) -> Object:
    vertices = (parcel.vertices * units_per_metre).astype("f")
    mesh = _mesh(parcel, vertices)
    write_places(mesh, parcel.places)
    head = bpy.data.objects.new("Head", mesh)

    pictures = zip(parcel.maps, parcel.pictures, strict=False)
    maps = {name: baked_image(f"{head.name} {name}", name, jpeg) for name, jpeg in pictures}
    for index, (part, roughness) in enumerate(parcel.roughness.items()):
        mesh.materials.append(build_material(part, maps, roughness))
        members = np.unique(parcel.quads[parcel.quad_parts == index])
        head.vertex_groups.new(name=part).add(members.tolist(), 1, "REPLACE")
    mesh.polygons.foreach_set("material_index", parcel.quad_parts.astype("i"))
    for joint, weights in zip(parcel.joints, parcel.weights.T, strict=True):
        _weigh(head.vertex_groups.new(name=joint.name), weights)

    head.shape_key_add(name="Basis", from_mix=False)
    for (name, limits), offsets in zip(parcel.key_ranges.items(), parcel.key_offsets, strict=True):
        key = head.shape_key_add(name=name, from_mix=False)
        key.points.foreach_set("co", (vertices + offsets * units_per_metre).astype("f", copy=False).ravel())
        key.slider_min, key.slider_max = limits
        key.value = 0  # Blender 5 starts at 1
    mesh.update()
    return head


def write_places(mesh: Mesh, places: "FloatArray") -> None:
    mesh.attributes.new(stored.PLACES, "FLOAT_VECTOR", "POINT").data.foreach_set("vector", places.ravel())


def _weigh(group: VertexGroup, weights: "FloatArray") -> None:
    """Blender takes one weight a call, so vertices of equal weight go together."""
    members: dict[float, list[int]] = {}
    for vertex, weight in zip(np.flatnonzero(weights).tolist(), weights[weights != 0].tolist(), strict=True):
        members.setdefault(weight, []).append(vertex)
    for weight, vertices in members.items():
        group.add(vertices, weight, "REPLACE")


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
