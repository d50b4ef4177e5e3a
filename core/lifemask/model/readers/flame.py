"""FLAME 2020, 2023 and 2023 Open (Li et al. 2017)."""

from pathlib import Path
from typing import Any

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.geometry.rigid import rotation_from_vector
from lifemask.model.native import PARTS, NativeModel
from lifemask.model.readers.contents import Contents
from lifemask.model.readers.faces import as_quads, is_clockwise
from lifemask.model.readers.flaws import Flaw

IDENTITY_MODES = 300
JOINTS, JAW, EYES = 5, 2, [3, 4]
JAW_UNIT, JAW_SECANT = 0.1, 0.3  # radians
METADATA = "supr_expression_metadata"  # only the Open release has it


def read_flame(path: Path, values: dict[str, Any]) -> NativeModel:
    metadata, contents = values.get(METADATA), Contents.of(values)
    mean = contents.points("v_template")
    count = len(mean)
    triangles = contents.faces("f", count, base=0)
    split = _identity_modes(contents.modes("shapedirs", count, 3, None), metadata)
    modes = contents.numbers("shapedirs", dtype=np.float32)
    identity, expressions = modes[..., :split].copy(), modes[..., split:].copy()
    names = tuple(f"{number:03}" for number in range(expressions.shape[2]))
    weights = contents.numbers("weights", count, JOINTS)
    opening = _jaw_opening(contents, mean, weights[:, JAW])
    if not _holds(expressions, opening):
        jaw = (opening * JAW_UNIT / JAW_SECANT).astype(np.float32)
        expressions, names = np.dstack([expressions, jaw]), (*names, "jaw_open")
    in_eyes = (weights[:, EYES].sum(axis=1) > 0.5)[triangles].all(axis=1)
    return NativeModel(
        name="FLAME" if metadata is None else "FLAME 2023 Open",
        terms="Non-commercial, no redistribution" if metadata is None else "CC BY 4.0",
        mean=mean,
        quads=as_quads(triangles, is_clockwise(mean, triangles)),
        identity=identity,
        expressions=expressions,
        expression_names=names,
        quad_parts=np.where(in_eyes, PARTS.index("eyes"), PARTS.index("skin")),
    )


def _identity_modes(modes: int, metadata: Any) -> int:
    """Expressions follow identity in the same array."""
    stated = metadata.get("n_expr") if isinstance(metadata, dict) else None
    if isinstance(stated, int) and 0 <= stated < modes:
        return modes - stated
    if modes < IDENTITY_MODES:
        raise Flaw(f"shapedirs has {modes} of FLAME's 400 modes, so nothing tells identity from expression")
    return IDENTITY_MODES


def _jaw_opening(contents: Contents, mean: FloatArray, weights: FloatArray) -> FloatArray:
    """How far each vertex moves as the jaw turns by JAW_SECANT: pose correctives first, then skinning."""
    joint = contents.numbers("J_regressor", JOINTS, len(mean))[JAW] @ mean
    turn = rotation_from_vector(np.array([JAW_SECANT, 0, 0])) - np.eye(3)
    correctives = contents.numbers("posedirs", len(mean), 3, 9 * (JOINTS - 1))
    correction = correctives[..., 9 * (JAW - 1) : 9 * JAW] @ turn.ravel()
    return correction + weights[:, None] * ((mean + correction - joint) @ turn.T)


def _holds(expressions: FloatArray, opening: FloatArray) -> bool:
    """Whether plausible coefficients give nearly all of the motion, as in the `no_jaw` release."""
    columns, goal = expressions.reshape(opening.size, -1).astype(float), opening.ravel()
    coefficients = np.linalg.lstsq(columns, goal, rcond=None)[0]
    miss = np.linalg.norm(columns @ coefficients - goal)
    return bool(miss <= 0.05 * np.linalg.norm(goal) and np.linalg.norm(coefficients) < 5)
