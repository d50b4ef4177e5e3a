"""Unseen-profile error: how far a head's outline lies from that in a profile photo which it was not fitted to."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lifemask.arrays import BoolArray, FloatArray
from lifemask.evaluation.backdrop import Outline, trace_outline
from lifemask.evaluation.protocol import Reconstruct, attempt
from lifemask.fitting.pose import NEARNESS, NEARNESS_RANGE, Pose
from lifemask.geometry.mesh import edges
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel
from lifemask.perception.classes import Material

ROWS = 130  # about one a millimetre
BROWS, CHIN, NOSE_TIP = np.array([21, 22]), np.array([8]), 30
LOWEST_ROW = 0.98  # of the way down to the chin; a row that grazed it would end on the throat
# Metres. The outline decides where the head stands, and the dense points only keep it from turning away.
OUTLINE_SPREAD, POINT_SPREAD, TOLERANCE = 0.001, 0.006, 0.004
HAIR_DEPTH = 0.002  # how far inside the outline hair is looked for
POINT_STEPS, OUTLINE_STEPS = 3, 12


@dataclass(frozen=True)
class Profile:
    """What a profile photo shows. It depends on no head, so one serves for any number of them."""

    path: Path
    outline: Outline
    bare: BoolArray  # (P,) the outline is skin there, not a fringe or a beard
    points: FloatArray  # the dense network's, pixels
    start: Pose
    forward: float  # 1 where the face looks to the picture's right, else -1


@dataclass(frozen=True)
class Placement:
    """A head's outline on a profile photo, from brow to chin."""

    pixels: FloatArray  # (ROWS, 2)
    gaps: FloatArray  # (ROWS,) pixels outside the photo's outline; NaN where hair hides that
    scale: float  # pixels a metre


def read_profile(path: Path, reconstruct: Reconstruct) -> Profile | None:
    """None where no face is found, or no bare outline."""
    if (head := attempt(reconstruct, path)) is None:
        return None
    view = head.views[0]
    seen, pose = view.observation, view.fit.pose
    forward = 1.0 if pose.rotation[0, 2] > 0 else -1.0
    if (outline := trace_outline(seen.photo, view.landmarks[NOSE_TIP], forward, pose.scale)) is None:
        return None
    materials = seen.dense.materials_at((outline.pixels - HAIR_DEPTH * pose.scale * outline.normals)[:, None])[:, 0]
    bare = materials[:, Material.SCALP_HAIR] + materials[:, Material.FACIAL_HAIR] < 0.5
    return Profile(path, outline, bare, seen.dense.points, pose, forward) if bare.any() else None


def place(model: MorphableModel, vertices: FloatArray, profile: Profile) -> Placement:
    """Solves the camera alone, by Gauss-Newton steps under Cauchy's loss."""
    pose, points, pairs = profile.start, model.dense.on(vertices), edges(model.exterior)[0]
    for step in range(POINT_STEPS + OUTLINE_STEPS):
        pixels, _, by_pose = pose.linearize(points)
        terms = [((pixels - profile.points).ravel(), by_pose.reshape(2 * len(points), -1), POINT_SPREAD)]
        if step >= POINT_STEPS:
            pixels, _, by_pose = pose.linearize(_front_outline(model, vertices, pairs, pose, profile.forward))
            rows, gaps = profile.outline.nearest(pixels)
            along = np.einsum("pd,pdm->pm", profile.outline.normals[rows], by_pose)
            terms.append((gaps[profile.bare[rows]], along[profile.bare[rows]], OUTLINE_SPREAD))
        pose = _stepped(pose, terms)
    pixels = pose.camera.project(_front_outline(model, vertices, pairs, pose, profile.forward))
    rows, gaps = profile.outline.nearest(pixels)
    return Placement(pixels, np.where(profile.bare[rows], gaps, np.nan), pose.scale)


def _stepped(pose: Pose, terms: list[tuple[FloatArray, FloatArray, float]]) -> Pose:
    """Each term has misses in pixels, their derivatives by the pose, and their spread in metres."""
    residual, slope = pose.prior()
    hessian, gradient = np.outer(slope, slope), residual * slope
    for misses, jacobian, spread in terms:
        weights = (spread * pose.scale) ** -2 / (1 + (misses / (TOLERANCE * pose.scale)) ** 2)
        hessian, gradient = hessian + jacobian.T * weights @ jacobian, gradient + jacobian.T @ (weights * misses)
    step = -np.linalg.solve(hessian, gradient)
    bounded = np.clip(pose.nearness + step[NEARNESS], *NEARNESS_RANGE) - pose.nearness
    if not np.isclose(bounded, step[NEARNESS]):
        rest = np.arange(len(step)) != NEARNESS
        step[rest] = -np.linalg.solve(hessian[np.ix_(rest, rest)], (gradient + hessian[NEARNESS] * bounded)[rest])
        step[NEARNESS] = bounded
    return pose.stepped(step)


def _front_outline(
    model: MorphableModel, vertices: FloatArray, pairs: FloatArray, pose: Pose, forward: float
) -> FloatArray:
    """(ROWS, 3): on evenly spaced rows of the picture, the foremost point at which an edge of the mesh crosses."""
    pixels = pose.camera.project(vertices)
    brow, chin = (model.landmarks[marks].on(pixels)[:, 1].mean() for marks in (BROWS, CHIN))
    ahead = forward * pixels[:, 0]
    pairs = pairs[ahead[pairs].max(axis=1) > np.median(ahead[pairs])]
    (x, other_x), (y, other_y) = ahead[pairs.T], pixels[pairs.T, 1]
    shares = (brow + (chin - brow) * np.linspace(0, LOWEST_ROW, ROWS)[:, None] - y) / (other_y - y + 1e-12)
    foremost = np.where((shares >= 0) & (shares <= 1), x + shares * (other_x - x), -np.inf).argmax(axis=1)
    share = shares[np.arange(ROWS), foremost].clip(0, 1)
    return SurfacePoints(pairs[foremost], np.column_stack([1 - share, share])).on(vertices)
