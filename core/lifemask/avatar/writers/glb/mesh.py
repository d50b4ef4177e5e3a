"""The mesh: its parts, their attributes and their morph targets."""

from dataclasses import replace
from typing import Any

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.avatar.head import Head
from lifemask.avatar.writers.container import Container
from lifemask.avatar.writers.glb.skin import strongest_four
from lifemask.avatar.writers.shading import Normals, tangents
from lifemask.avatar.writers.targets import RECIPES, add_moves, add_turns
from lifemask.geometry.mesh import triangles_in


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
        moves, turns = add_moves(file, key, members), add_turns(file, key, normals, members)
        for primitive, move, turn in zip(primitives, moves, turns, strict=True):
            primitive["targets"].append({"POSITION": move, "NORMAL": turn})

    extras: dict[str, Any] = {"targetNames": list(head.shape_keys), **RECIPES}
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
