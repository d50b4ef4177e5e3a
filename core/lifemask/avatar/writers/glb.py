"""Binary glTF 2.0: one mesh with a primitive per part, named morph targets, and the texture."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.head import Head
from lifemask.avatar.materials import ROUGHNESS, encode_picture
from lifemask.geometry.mesh import triangles_in, vertex_normals
from lifemask.options import INVISIBLE

FLOAT, UNSIGNED_INT = 5126, 5125
VERTEX_DATA, INDEX_DATA = 34962, 34963


class _Buffer:
    def __init__(self) -> None:
        self.data = bytearray()
        self.views: list[dict[str, Any]] = []
        self.accessors: list[dict[str, Any]] = []

    def view(self, data: bytes, **fields: int) -> int:
        self.views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data), **fields})
        self.data += data + bytes(-len(data) % 4)
        return len(self.views) - 1

    def accessor(self, values: FloatArray) -> int:
        """Flat arrays are indices, and others vertex attributes."""
        if values.ndim == 1:
            view = self.view(values.astype("<u4").tobytes(), target=INDEX_DATA)
            fields: dict[str, Any] = {"componentType": UNSIGNED_INT, "type": "SCALAR"}
        else:
            values = values.astype("<f4")
            view, columns = self.view(values.tobytes(), target=VERTEX_DATA), values.T.copy()
            fields = {"componentType": FLOAT, "type": f"VEC{len(columns)}"}
            fields |= {"min": columns.min(axis=1).tolist(), "max": columns.max(axis=1).tolist()}
        self.accessors.append({"bufferView": view, "count": len(values), **fields})
        return len(self.accessors) - 1


def encode(head: Head, path: Path) -> dict[Path, bytes]:
    topology, buffer = head.topology, _Buffer()
    originals, uvs, quads = topology.unwelded
    normals = vertex_normals(head.vertices, head.triangles)
    targets = [(key, vertex_normals(head.vertices + key, head.triangles) - normals) for key in head.shape_keys.values()]
    primitives = []
    for part in range(len(topology.part_names)):
        used, indices = np.unique(triangles_in(quads[topology.quad_parts == part]), return_inverse=True)

        def shape(positions: FloatArray, directions: FloatArray, rows: FloatArray = originals[used]) -> dict[str, int]:
            return {"POSITION": buffer.accessor(positions[rows]), "NORMAL": buffer.accessor(directions[rows])}

        attributes = shape(head.vertices, normals) | {"TEXCOORD_0": buffer.accessor(uvs[used] * [1, -1] + [0, 1])}
        primitives.append(
            {
                "attributes": attributes,
                "indices": buffer.accessor(indices.ravel()),
                "material": part,
                "targets": [shape(*target) for target in targets],
            }
        )
    mesh = {"primitives": primitives, "weights": [0] * len(targets), "extras": {"targetNames": list(head.shape_keys)}}
    document = {
        "asset": {"version": "2.0", "generator": "Lifemask"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "Head", "mesh": 0}],
        "meshes": [{"name": "Head", **mesh}],
        "materials": [_material(name) for name in topology.part_names],
        "textures": [{"source": 0}],
        "images": [
            {"name": "albedo", "mimeType": "image/jpeg", "bufferView": buffer.view(encode_picture(head.texture))}
        ],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": len(buffer.data)}],
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", bytes(buffer.data))]
    body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks)
    return {path: struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body}


def _material(part: str) -> dict[str, Any]:
    shading = {"baseColorTexture": {"index": 0}, "metallicFactor": 0, "roughnessFactor": ROUGHNESS[part]}
    if part == INVISIBLE:
        return {"name": part, "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0]}, "alphaMode": "MASK"}
    return {"name": part, "pbrMetallicRoughness": shading, "doubleSided": part == "lashes"}
