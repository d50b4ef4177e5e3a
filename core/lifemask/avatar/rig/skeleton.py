"""Five bones fitted to one head, and the weights that bind its vertices to them.

The keys alone give the face's whole motion. The jaw and eye bones are another way to pose it, and rest otherwise.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.rig.anatomy import Eye, anatomy_of, key_of
from lifemask.avatar.shape_keys import resize_keys
from lifemask.geometry.mesh import dot, edges, smoothstep
from lifemask.geometry.rigid import Similarity
from lifemask.model.morphable import MorphableModel

BONES = ("neck", "head", "jaw", "eye.L", "eye.R")
PARENTS = (-1, 0, 1, 1, 1)
BELOW_THE_EARS = np.array([0, -0.025, -0.005])  # metres from their middle to the joint that the skull nods on
NAPE_HEIGHT = 0.02  # the skin stretches up to this far above that joint, or a nod raises a hump
CHIN = 8  # among the 68 landmarks
EYE_BONE_LENGTH, TARGET_DISTANCE = 0.025, 0.4
LID_SHARE = 0.45  # of the eye's turn, at the upper lid's middle. More would drag the lids along in a glance sideways


@dataclass(frozen=True, eq=False)
class Skeleton:
    """At rest, in the head's space. A positive turn about +X opens the jaw and lowers the gaze."""

    names: tuple[str, ...]
    parents: tuple[int, ...]  # indices into `names`, -1 for the root; a parent comes before its children
    heads: FloatArray  # (5, 3) the points that the bones turn about
    tails: FloatArray  # (5, 3)
    weights: FloatArray  # (V, 5); each row sums to 1 and has at most 4 that are not 0
    target: FloatArray  # (3,) straight ahead of the eyes, for a look-at control
    eye_targets: FloatArray  # (2, 3) beside it, on the left and right line of sight: tracking these turns no eye
    jaw_angle: float  # radians by which the jaw bone does what `jawOpen` does


def build_skeleton(model: MorphableModel, neutral: FloatArray) -> Skeleton:
    eyes = anatomy_of(model).eyes
    centres = np.array([eye.sphere(neutral)[0] for eye in eyes])
    gazes = np.array([eye.gaze(neutral) for eye in eyes])
    skull = _skull_joint(model, neutral)
    crown = np.array([skull[0], neutral[:, 1].max(), skull[2]])
    opening = resize_keys(key_of(model, "jawOpen")[..., None], model.topology, model.mean, neutral)[..., 0]
    hinge, angle = _hinge(model, neutral, opening)
    eye_targets = centres + TARGET_DISTANCE * gazes
    return Skeleton(
        BONES,
        PARENTS,
        np.vstack([np.zeros(3), skull, hinge, centres]),
        np.vstack([skull, crown, model.landmarks.on(neutral)[CHIN], centres + EYE_BONE_LENGTH * gazes]),
        _skin_weights(model).copy(),
        eye_targets.mean(axis=0),
        eye_targets,
        angle,
    )


def _skull_joint(model: MorphableModel, neutral: FloatArray) -> FloatArray:
    return np.average(neutral, axis=0, weights=model.regions["ears"]) + BELOW_THE_EARS


def _hinge(model: MorphableModel, neutral: FloatArray, opening: FloatArray) -> tuple[FloatArray, float]:
    """The point that stays as the lower teeth swing, and their angle. A jaw also glides, so it is below the joint."""
    teeth = anatomy_of(model).lower_teeth
    swing = Similarity.between(neutral[teeth], neutral[teeth] + opening[teeth])
    y, z = np.linalg.solve(np.eye(2) - swing.scale * swing.rotation[1:, 1:], swing.translation[1:])
    return np.array([neutral[teeth, 0].mean(), y, z]), float(np.arctan2(swing.rotation[2, 1], swing.rotation[1, 1]))


@lru_cache(maxsize=4)
def _skin_weights(model: MorphableModel) -> FloatArray:
    skull, jaw = _skull_share(model), _jaw_share(model)
    eyes = np.column_stack([_eye_share(model, eye) for eye in anatomy_of(model).eyes])
    jaw = np.minimum(jaw, skull) * (1 - eyes.sum(axis=1))
    weights = np.column_stack([1 - skull, skull - jaw - eyes.sum(axis=1), jaw, eyes])
    weights[(weights < 0.002) | (weights == weights.min(axis=1, keepdims=True))] = 0
    return weights / weights.sum(axis=1, keepdims=True)


def _skull_share(model: MorphableModel) -> FloatArray:
    """Harmonic over the neck, from 0 at its end to 1 at the face and scalp."""
    from lifemask.geometry.graph import fill_in  # loads SciPy, which a saved fit does without

    pairs, size = edges(model.topology.triangles)[0], len(model.mean)
    spans = model.mean[pairs[:, 0]] - model.mean[pairs[:, 1]]
    stiffness = (dot(spans, spans) + 1e-12) ** -0.5
    nape = model.regions["scalp"] * (model.mean[:, 1] < _skull_joint(model, model.mean)[1] + NAPE_HEIGHT)
    skull = model.regions["neck"] + nape < 0.5
    known = skull | np.isin(np.arange(size), anatomy_of(model).neck_loop)
    share = fill_in(1.0 * skull, known, pairs, stiffness)
    return (share + smoothstep(0, 1, share)) / 2


def _jaw_share(model: MorphableModel) -> FloatArray:
    """How much of the bone's swing comes nearest to `jawOpen`."""
    anatomy, opening = anatomy_of(model), key_of(model, "jawOpen")
    teeth = model.mean[anatomy.lower_teeth]
    swing = Similarity.between(teeth, teeth + opening[anatomy.lower_teeth])(model.mean) - model.mean
    # Near the hinge nothing moves, and a plain ratio would be noise.
    share = (dot(swing, opening) / np.maximum(dot(swing, swing), 0.012**2)).clip(0, 1)
    share[anatomy.lower_teeth] = share[model.topology.parts["tongue"]] = 1
    return share


def _eye_share(model: MorphableModel, eye: Eye) -> FloatArray:
    """The lids follow as they do in the keys for looking up and down, which leave their corners in place."""
    travel = np.abs(key_of(model, f"eyeLookUp{eye.side}") - key_of(model, f"eyeLookDown{eye.side}"))[:, 1]
    share = np.minimum(LID_SHARE * travel / travel[eye.upper_lid].max(), LID_SHARE).astype(float)
    share[model.topology.parts["lashes"]] = anatomy_of(model).lash_roots.on(share)
    share[eye.ball] = 1
    return share
