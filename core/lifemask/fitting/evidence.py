"""Which terms each method builds from an observation."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.contours import find_contour, head_depths
from lifemask.fitting.landmark_term import LandmarkTerm
from lifemask.fitting.matching import match_contour, match_jaw
from lifemask.fitting.patches import skin_patches
from lifemask.fitting.point_term import PointTerm
from lifemask.fitting.shading_term import SeenSkin, ShadingTerm
from lifemask.fitting.terms import ModelPoints, PosedHead, Term
from lifemask.model.morphable import MorphableModel
from lifemask.perception.landmark_sets import CLASSIC_68, LOWER_LIDS, PUPILS, UPPER_LIDS, among_features
from lifemask.perception.observation import Observation


@dataclass(frozen=True)
class Recipe:
    points: str  # "regressed", "classic" or "dense"
    edges: str | None = None  # one of EDGE_KINDS
    shading: bool = False


RECIPES = {
    "fast": Recipe("regressed"),
    "landmarks": Recipe("classic"),
    **{kind: Recipe("classic", kind) for kind in ("soft", "hard", "canny", "blended")},
    "dense": Recipe("dense"),
    "unshaded": Recipe("dense", "blended"),
    "edgeless": Recipe("dense", shading=True),
    "edges": Recipe("dense", "blended", shading=True),
}
# Neighbouring dense points err together, so each counts less than its own uncertainty says.
DENSE_CAUTION, CLASSIC_CAUTION = 2.6, 1.2
# They also err alike in every photo of a face, so the caution grows; but each photo's expression still rests on them.
REPETITION, MOST_REPEATS = 0.6, 4
# MediaPipe reads lids and gaze better than the dense network does. Its other points would only bend the shape.
TRACKED = np.concatenate([UPPER_LIDS, LOWER_LIDS, PUPILS], axis=None)
REGRESSED_SPREAD, OUTSIDE_SPREAD, GUESS_SPREAD = 0.001, 0.002, 0.004  # metres
JAW_POINTS = 17
_ALL, _CLASSIC = slice(None), among_features(CLASSIC_68)


@lru_cache(maxsize=4)
def model_points(model: MorphableModel) -> dict[str, ModelPoints]:
    sets = {"dense": model.dense, "classic": model.dense[_CLASSIC], "tracked": model.tracked[TRACKED]}
    sets |= {"marks": model.landmarks, "inner marks": model.landmarks[np.arange(JAW_POINTS, 68)]}
    return {name: ModelPoints.of(model, points) for name, points in sets.items()}


def static_terms(model: MorphableModel, view: PosedHead, seen: Observation, recipe: Recipe, photos: int) -> list[Term]:
    """The terms on points with a fixed place on the head, for one of so many photos."""
    points, scale = model_points(model), view.pose.scale
    if recipe.points == "regressed":
        return [PointTerm.alike(points["marks"], seen.face.marks[:, :2], REGRESSED_SPREAD * scale)]
    terms: list[Term] = []
    slack = GUESS_SPREAD * scale * model.dense.on(model.guessed)
    if (outside := seen.outside_landmarks) is not None:
        terms.append(PointTerm.alike(points["inner marks"], outside[JAW_POINTS:], OUTSIDE_SPREAD * scale))
    if recipe.points == "classic":
        return terms or [_dense_term(points["classic"], seen, _CLASSIC, CLASSIC_CAUTION, slack)]
    if seen.landmarks:
        terms.append(LandmarkTerm.build(points["tracked"], seen.landmarks.points, TRACKED, view.pose))
    caution = DENSE_CAUTION * min(photos, MOST_REPEATS) ** REPETITION
    return [*terms, _dense_term(points["dense"], seen, _ALL, caution, slack)]


def surface_terms(model: MorphableModel, view: PosedHead, seen: Observation, recipe: Recipe) -> list[Term]:
    """The terms on what this view shows of the head: its contour and its skin."""
    outside = None if recipe.points == "regressed" else seen.outside_landmarks
    if outside is None and not recipe.edges and not recipe.shading:
        return []
    vertices, scale, camera = model.shape(view.identity, view.expression), view.pose.scale, view.pose.camera
    contour = find_contour(model, vertices, camera, depth := head_depths(model, vertices, camera))
    terms: list[Term] = [] if outside is None else [match_jaw(model, contour, outside[:JAW_POINTS], scale)]
    if recipe.edges:
        terms.append(match_contour(model, contour, seen, scale, recipe.edges))
    if recipe.shading:
        terms.append(ShadingTerm.build(SeenSkin.read(skin_patches(model), view, vertices, depth, seen)))
    return terms


def _dense_term(
    points: ModelPoints, seen: Observation, chosen: FloatArray | slice, caution: float, slack: FloatArray
) -> PointTerm:
    dense = seen.dense
    spreads = caution * np.hypot(dense.spreads, slack[:, None])
    return PointTerm(points, dense.points[chosen], dense.crop.axes / spreads[chosen, :, None])
