"""The mesh: its parts, their attributes and their morph targets."""

from dataclasses import replace
from typing import Any

import numpy as np

from lifemask.arrays import BoolArray, FloatArray, IntArray
from lifemask.avatar.head import Head
from lifemask.avatar.rig.mixes import VISEMES, VRM_PRESETS
from lifemask.avatar.writers.glb.container import Container
from lifemask.avatar.writers.glb.skin import strongest_four
from lifemask.avatar.writers.shading import Normals, tangents
from lifemask.geometry.mesh import triangles_in

LEAST_MOVE, LEAST_TURN = 1e-6, 1e-3  # metres and radians; less is written as none


def add_mesh(file: Container, head: Head) -> int:
    originals, uv_sets, quads = _unwelded(head)
    # On the welded mesh, so that no seam and no border between parts shows in the shading.
    normals = Normals(head.vertices, head.triangles)
    joints, weights = strongest_four(head.skeleton.weights)
    attributes = {"NORMAL": normals.at_rest[originals], "WEIGHTS_0": weights[originals]}
    attributes |= {f"TEXCOORD_{index}": uvs * [1, -1] + [0, 1] for index, uvs in enumerate(uv_sets)}
    if head.maps.normal is not None:
        attributes["TANGENT"] = tangents(
            head.vertices[originals], attributes["NORMAL"], uv_sets[0], triangles_in(quads)
        )

    primitives: list[dict[str, Any]] = []
    members = []
    for part in np.unique(head.topology.quad_parts).tolist():
        used, corners = np.unique(triangles_in(quads[head.topology.quad_parts == part]), return_inverse=True)
        members.append(rows := originals[used])
        written = {"POSITION": file.positions(head.vertices[rows]), "JOINTS_0": file.attribute(joints[rows], "u1")}
        written |= {name: file.attribute(values[used]) for name, values in attributes.items()}
        indices = file.indices(corners.ravel())
        primitives.append({"attributes": written, "indices": indices, "material": part, "targets": []})

    for key in head.shape_keys.values():
        for primitive, target in zip(primitives, _add_targets(file, key, normals, members), strict=True):
            primitive["targets"].append(target)

    extras = {"targetNames": list(head.shape_keys), "visemes": VISEMES, "vrmPresets": VRM_PRESETS}
    if ranges := {name: limits for name, limits in head.key_ranges.items() if limits != (0, 1)}:
        extras["targetRanges"] = ranges
    return file.add("meshes", name="Head", primitives=primitives, weights=[0] * len(head.shape_keys), extras=extras)


def _unwelded(head: Head) -> tuple[IntArray, list[FloatArray], IntArray]:
    """As `Topology.unwelded`, and split along the seams of a loaded model's own UVs too."""
    originals, uvs, quads = head.topology.unwelded
    if head.model_uvs is None:
        return originals, [uvs], quads
    rows, model_uvs, quads = replace(head.topology, quads=quads, uvs=head.model_uvs).unwelded
    return originals[rows], [uvs[rows], model_uvs], quads


def _add_targets(file: Container, key: FloatArray, normals: Normals, members: list[IntArray]) -> list[dict[str, int]]:
    """One key's target for each primitive, whose vertices are copies of these `members`."""
    moved = _longer(key, LEAST_MOVE)
    turns = normals.change(key, moved)
    targets: list[dict[str, int]] = [{} for _ in members]
    for name, values, chosen in (("POSITION", key, moved), ("NORMAL", turns, _longer(turns, LEAST_TURN))):
        for target, originals in zip(targets, members, strict=True):
            (rows,) = chosen.take(originals).nonzero()
            offsets = values.take(originals.take(rows), axis=0)
            target[name] = file.offsets(len(originals), rows, offsets, bounded=name == "POSITION")
    return targets


def _longer(offsets: FloatArray, least: float) -> BoolArray:
    return np.square(offsets) @ np.ones(3, offsets.dtype) > least**2  # several times as fast as a sum
