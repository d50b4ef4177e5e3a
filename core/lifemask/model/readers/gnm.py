"""Google's GNM Head."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from lifemask.arrays import IntArray
from lifemask.geometry.mesh import triangulate
from lifemask.model.native import PARTS, NativeModel
from lifemask.model.readers.contents import Contents
from lifemask.model.readers.faces import is_clockwise
from lifemask.model.readers.npz import open_npz, strings

VERTICES = 17821
MEMBER = 1e-4  # the least weight in a group
# Later ones win. Each eye is two shells, and the outer one would hide the iris.
GROUPS = {
    "eyes": ("left_eye", "right_eye"),
    "clear": ("eye_exteriors",),
    "teeth": ("upper_teeth_and_gums", "lower_teeth_and_gums"),
    "gums": ("gums",),
    "tongue": ("tongue",),
}


def read(path: Path, progress: Callable[[float], None]) -> NativeModel:
    with open_npz(path) as contents:
        mean = contents.points("template_vertex_positions")
        count = len(mean)
        quads = contents.faces("quads", count, base=0, corners=4)
        corners = [0, 3, 2, 1] if is_clockwise(mean, triangulate(quads)) else [0, 1, 2, 3]
        identity = contents.stacked_basis("vertex_identity_basis", count)
        progress(0.4)
        expressions = contents.stacked_basis("expression_basis", count)
        named = "expression_names" in contents
        return NativeModel(
            name="GNM Head v3" if count == VERTICES else "GNM Head",
            terms="Apache-2.0",
            mean=mean,
            quads=quads.take(corners, axis=1),
            identity=identity,
            expressions=expressions,
            expression_names=strings(contents, "expression_names", expressions.shape[2]) if named else (),
            uvs=contents.numbers("quad_uvs", len(quads), 4, 2)[:, corners] if "quad_uvs" in contents else None,
            quad_parts=_parts(contents, quads, count) if "vertex_groups" in contents else None,
        )


def _parts(contents: Contents, quads: IntArray, vertices: int) -> IntArray:
    names = strings(contents, "vertex_group_names", None)
    members = dict(zip(names, contents.numbers("vertex_groups", len(names), vertices) > MEMBER, strict=True))
    parts = np.full(len(quads), PARTS.index("skin"))
    for part, groups in GROUPS.items():
        for group in members.keys() & groups:
            parts[members[group][quads].all(axis=1)] = PARTS.index(part)
    return parts
