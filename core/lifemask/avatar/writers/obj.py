"""Wavefront OBJ in the head's own faces, with its material file and maps beside it."""

from pathlib import Path

import numpy as np

from lifemask.avatar.head import Head
from lifemask.avatar.materials import ROUGHNESS, encode_maps
from lifemask.avatar.writers.shading import Normals
from lifemask.files import obj_stem
from lifemask.options import INVISIBLE

# Not map_Bump, from which Blender would read the normals as sRGB and tilt them all.
STATEMENTS = {"albedo": "map_Kd", "normal": "norm", "roughness": "map_Pr"}


def encode(head: Head, path: Path) -> dict[Path, bytes]:
    stem = obj_stem(path)
    library, files, maps = path.with_name(f"{stem}.mtl"), {}, []
    for name, data in encode_maps(head.maps).items():
        files[picture := path.with_name(f"{stem}_{name}.jpg")] = data
        maps.append(f"{STATEMENTS[name]} {picture.name}")
    materials = [line for part in head.topology.part_names for line in _material(part, maps)]
    texts = {library: materials, path: [f"mtllib {library.name}", *_mesh(head)]}
    return files | {name: "\n".join([*text, ""]).encode() for name, text in texts.items()}


def _mesh(head: Head) -> list[str]:
    topology, lines = head.topology, ["o Head"]
    _, uvs, uv_quads = topology.unwelded
    for keyword, rows in (("v", head.vertices), ("vt", uvs), ("vn", Normals(head.vertices, head.triangles).at_rest)):
        lines.append("\n".join([keyword + " %.6f" * rows.shape[1]] * len(rows)) % tuple(rows.ravel().tolist()))
    corners = np.stack([topology.quads, uv_quads, topology.quads], axis=2).reshape(-1, 12) + 1
    for index, part in enumerate(topology.part_names):
        lines += [f"usemtl {part}", "s 1"]
        faces = corners[topology.quad_parts == index].tolist()
        lines += [("f" + " {}/{}/{}" * (3 if row[6] == row[9] else 4)).format(*row) for row in faces]
    return lines


def _material(part: str, maps: list[str]) -> list[str]:
    if part == INVISIBLE:
        return [f"newmtl {part}", "Kd 1 1 1", "Ks 0 0 0", "d 0"]
    shininess = 1000 * (1 - ROUGHNESS[part]) ** 2
    return [f"newmtl {part}", "Kd 1 1 1", "Ks 0.3 0.3 0.3", f"Ns {shininess:.0f}", *maps]
