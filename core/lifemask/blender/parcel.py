"""What the worker hands to Blender. Imports only NumPy, since Blender itself loads it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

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


class _Archive:
    """A dataclass as a .npz file."""

    def write(self, path: Path) -> None:
        arrays: dict[str, Any] = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        plain = {name: value for name, value in vars(self).items() if name not in arrays}
        pictures = [np.frombuffer(picture, np.uint8) for picture in plain.get("pictures", ())]
        if "pictures" in plain:
            plain["pictures"] = []
        np.savez(path, *pictures, plain=json.dumps(plain, default=vars), **arrays)

    @classmethod
    def read(cls, path: Path) -> Self:
        with np.load(path) as archive:
            fields = dict(archive)
        fields |= json.loads(fields.pop("plain").item())
        for name in [name for name in fields if name.startswith("arr_")]:
            fields["pictures"].append(fields.pop(name).tobytes())
        for name, kind in (("shots", Shot), ("joints", Joint)):
            if name in fields:
                fields[name] = [kind(**each) for each in fields[name]]
        return cls(**fields)


@dataclass(frozen=True)
class Parcel(_Archive):
    """A head ready to be built: Z up, facing -Y, metres."""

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
    places: FloatArray  # (V, 3) on the mean head, by which a refit knows the vertices of an edited mesh
    fit: dict[str, Any]
    brief: dict[str, Any]
    warnings: list[str]


@dataclass(frozen=True)
class Change(_Archive):
    """What a refit does to a head, in the mesh's own coordinates. All are differences, so the user's edits stay."""

    moves: FloatArray  # (V, 3)
    key_names: list[str]
    key_moves: FloatArray  # (E, V, 3) on top of `moves`
    joint_moves: dict[str, list[float]]
    target_move: list[float]
    shots: list[Shot]
    maps: list[str]
    pictures: list[bytes]  # JPEG: each map, then each photo that was added
    places: FloatArray
    fit: dict[str, Any]
    brief: dict[str, Any]
    warnings: list[str]


@dataclass(frozen=True)
class Wire(_Archive):
    """A head as drawn over one photo, in its pixels."""

    edges: FloatArray  # (N, 2, 2)
    features: FloatArray  # (N, 2, 2) lines along the brows, eyes, nose and lips
    pins: list[list[float]]  # each one's pixel, then where its place on the head lies
    moves: FloatArray  # (V, 3) from the mesh as it stands, in its own coordinates
    new_pin: dict[str, Any] | None
