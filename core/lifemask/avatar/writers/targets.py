"""What every .glb of ours holds for its shape keys. Imports only NumPy, since Blender itself loads it."""

import numpy as np

from lifemask.arrays import BoolArray, FloatArray, IntArray
from lifemask.avatar.rig.mixes import VISEMES, VRM_PRESETS
from lifemask.avatar.writers.container import Container
from lifemask.avatar.writers.shading import Normals

LEAST_MOVE, LEAST_TURN = 1e-6, 1e-3  # metres and radians; less is written as none
RECIPES = {"visemes": VISEMES, "vrmPresets": VRM_PRESETS}


def add_moves(file: Container, key: FloatArray, members: list[IntArray]) -> list[int]:
    """One key's accessor for each primitive, whose vertices are copies of these `members`."""
    return _add_offsets(file, key, _longer(key, LEAST_MOVE), members, bounded=True)


def add_turns(file: Container, key: FloatArray, normals: Normals, members: list[IntArray]) -> list[int]:
    """The same for what the key does to the normals."""
    turns = normals.change(key, _longer(key, LEAST_MOVE))
    return _add_offsets(file, turns, _longer(turns, LEAST_TURN), members, bounded=False)


def _add_offsets(
    file: Container, values: FloatArray, chosen: BoolArray, members: list[IntArray], bounded: bool
) -> list[int]:
    accessors = []
    for originals in members:
        (rows,) = chosen.take(originals).nonzero()
        accessors.append(file.offsets(len(originals), rows, values.take(originals.take(rows), axis=0), bounded=bounded))
    return accessors


def _longer(offsets: FloatArray, least: float) -> BoolArray:
    return np.square(offsets) @ np.ones(3, offsets.dtype) > least**2  # several times as fast as a sum
