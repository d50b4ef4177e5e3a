"""Binary PLY in triangles, with the texture's colour at each vertex."""

from pathlib import Path

import numpy as np

from lifemask.avatar.head import Head
from lifemask.options import INVISIBLE


def encode(head: Head, path: Path) -> dict[Path, bytes]:
    vertices = np.zeros(len(head.vertices), [("position", "<f4", 3), ("colour", "u1", 3)])
    vertices["position"] = head.vertices
    columns, rows = np.moveaxis((head.uvs.clip(0, 1) * (len(head.texture) - 1)).round().astype(int), 2, 0)
    vertices["colour"][head.quads] = head.texture[::-1][rows, columns]
    # PLY has no materials, so an invisible part would hide the eyes.
    triangles = head.topology.triangles_of(*set(head.topology.part_names) - {INVISIBLE})
    faces = np.zeros(len(triangles), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, triangles
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(vertices)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    return {path: "\n".join(header).encode() + vertices.tobytes() + faces.tobytes()}
