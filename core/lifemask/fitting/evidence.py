"""Which terms each method builds from an observation."""

from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.contours import find_contour
from lifemask.fitting.landmark_term import LandmarkTerm
from lifemask.fitting.matching import match_edges, match_jaw
from lifemask.fitting.point_term import PointTerm
from lifemask.fitting.terms import ModelPoints, PosedHead, Term
from lifemask.model.morphable import MorphableModel
from lifemask.perception.landmark_sets import CLASSIC_68, FEATURES, among_features
from lifemask.perception.observation import Observation

# Neighbouring dense points err together, so each counts less than its own uncertainty says.
DENSE_CAUTION, CLASSIC_CAUTION = 3.5, 1.2
REGRESSED_SPREAD, OUTSIDE_SPREAD = 0.001, 0.002  # metres
JAW_POINTS = 17
_ALL, _CLASSIC = slice(None), among_features(CLASSIC_68)


@lru_cache(maxsize=4)
def model_points(model: MorphableModel) -> dict[str, ModelPoints]:
    sets = {"dense": model.dense, "classic": model.dense[_CLASSIC], "tracked": model.tracked[FEATURES]}
    sets |= {"marks": model.landmarks, "inner marks": model.landmarks[np.arange(JAW_POINTS, 68)]}
    return {name: ModelPoints.of(model, points) for name, points in sets.items()}


def static_terms(model: MorphableModel, view: PosedHead, seen: Observation, method: str) -> list[Term]:
    """The terms on points with a fixed place on the head."""
    points, scale = model_points(model), view.pose.scale
    if method == "fast":
        return [PointTerm.alike(points["marks"], seen.face.marks[:, :2], REGRESSED_SPREAD * scale)]
    terms: list[Term] = []
    if (outside := seen.outside_landmarks) is not None:
        terms.append(PointTerm.alike(points["inner marks"], outside[JAW_POINTS:], OUTSIDE_SPREAD * scale))
    if method == "landmarks":
        return terms or [_dense_term(points["classic"], seen, _CLASSIC, CLASSIC_CAUTION)]
    if seen.landmarks:
        terms.append(LandmarkTerm.build(points["tracked"], seen.landmarks.points, FEATURES, view.pose))
    return [*terms, _dense_term(points["dense"], seen, _ALL, DENSE_CAUTION)]


def contour_terms(model: MorphableModel, view: PosedHead, seen: Observation, reach: float | None) -> list[Term]:
    """The terms on the occluding contour: jaw landmarks that follow it, and edges up to `reach` metres from it."""
    outside, scale = seen.outside_landmarks, view.pose.scale
    if outside is None and not reach:
        return []
    contour = find_contour(model, model.shape(view.identity, view.expression), view.pose.camera)
    jaw: list[Term] = [] if outside is None else [match_jaw(model, contour, outside[:JAW_POINTS], scale)]
    return [*jaw, match_edges(model, contour, seen, scale, reach)] if reach else jaw


def _dense_term(points: ModelPoints, seen: Observation, chosen: FloatArray | slice, caution: float) -> PointTerm:
    dense = seen.dense
    return PointTerm(points, dense.points[chosen], dense.crop.axes / (caution * dense.spreads[chosen, :, None]))
