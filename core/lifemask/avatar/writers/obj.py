"""Wavefront OBJ in the model's own faces, with its material file and texture beside it."""

import re
from pathlib import Path

import numpy as np

from lifemask.avatar.head import Head
from lifemask.avatar.materials import ROUGHNESS, encode_picture
from lifemask.geometry.mesh import vertex_normals
from lifemask.options import INVISIBLE


def encode(head: Head, path: Path) -> dict[Path, bytes]:
    # OBJ cannot quote a name, so what would end it, or read as an option or a comment, is spelled as its code.
    stem = re.sub(r"^[- ]|[^\w .()-]", lambda match: f"_{ord(match[0]):x}", path.stem)
    library, texture = path.with_name(f"{stem}.mtl"), path.with_name(f"{stem}_albedo.jpg")
    topology = head.topology
    _, uvs, uv_quads = topology.unwelded
    lines = [f"mtllib {library.name}", "o Head"]
    for keyword, rows in (("v", head.vertices), ("vt", uvs), ("vn", vertex_normals(head.vertices, head.triangles))):
        pattern = keyword + " {:.6f}" * rows.shape[1]
        lines += [pattern.format(*row) for row in rows.tolist()]
    corners = np.stack([topology.quads, uv_quads, topology.quads], axis=2).reshape(-1, 12) + 1
    materials = []
    for index, part in enumerate(topology.part_names):
        lines += [f"usemtl {part}", "s 1"]
        faces = corners[topology.quad_parts == index].tolist()
        lines += [("f" + " {}/{}/{}" * (3 if row[6] == row[9] else 4)).format(*row) for row in faces]
        shininess = 1000 * (1 - ROUGHNESS[part]) ** 2
        materials += [f"newmtl {part}", "Kd 1 1 1", "Ks 0.3 0.3 0.3", f"Ns {shininess:.0f}", f"map_Kd {texture.name}"]
        materials += ["d 0"] * (part == INVISIBLE)
    texts = {library: materials, path: lines}
    return {texture: encode_picture(head.texture)} | {
        name: "\n".join([*text, ""]).encode() for name, text in texts.items()
    }
