"""A head ready to be built in Blender: Z up, facing -Y, metres. Imports only NumPy, since Blender itself loads it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lifemask.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class Shot:
    """One photo's camera."""

    matrix: list[list[float]]  # (4, 4) camera -> head
    size: list[int]  # width, height
    focal_length: float  # pixels
    offset: list[float]  # from the principal point to the picture's middle, pixels right and up


@dataclass(frozen=True)
class Joint:
    """One bone at rest."""

    name: str
    parent: str  # empty for the root
    head: list[float]
    tail: list[float]


@dataclass(frozen=True)
class Parcel:
    vertices: FloatArray  # (V, 3)
    quads: IntArray  # (Q, 4); a triangle repeats its last corner
    uvs: FloatArray  # (L, Q, 4, 2): the texture's, then any that the model came with
    quad_parts: IntArray  # (Q,) index into `roughness`
    roughness: dict[str, float]  # by part
    key_ranges: dict[str, tuple[float, float]]
    key_offsets: FloatArray  # (E, V, 3)
    joints: list[Joint]  # a parent comes before its children
    weights: FloatArray  # (V, J)
    target: list[float]  # straight ahead of the eyes
    shots: list[Shot]
    maps: list[str]  # "albedo", and "normal" and "roughness" where there are such
    pictures: list[bytes]  # JPEG: each map, then each shot's photo unless they were left out
    fit: dict[str, Any]
    warnings: list[str]

    def write(self, path: Path) -> None:
        arrays: dict[str, Any] = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        plain = {name: value for name, value in vars(self).items() if name not in (*arrays, "pictures")}
        pictures = [np.frombuffer(picture, np.uint8) for picture in self.pictures]
        np.savez(path, *pictures, plain=json.dumps(plain, default=vars), **arrays)

    @classmethod
    def read(cls, path: Path) -> "Parcel":
        with np.load(path) as archive:
            fields = dict(archive)
        pictures = [fields.pop(name).tobytes() for name in list(fields) if name.startswith("arr_")]
        fields |= json.loads(fields.pop("plain").item())
        fields["shots"] = [Shot(**shot) for shot in fields["shots"]]
        fields["joints"] = [Joint(**joint) for joint in fields["joints"]]
        return cls(**fields, pictures=pictures)
