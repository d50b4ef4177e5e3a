"""Ding and Mok's stages: pose, static landmarks, jaw landmarks on the contour, and then hard edges."""

from collections.abc import Sequence

import numpy as np

from lifemask.fitting.contours import find_contour
from lifemask.fitting.expression_prior import expression_prior
from lifemask.fitting.landmark_term import LandmarkTerm
from lifemask.fitting.matching import match_edges, match_jaw
from lifemask.fitting.pose import initial_pose
from lifemask.fitting.solver import take_step
from lifemask.fitting.terms import ModelPoints, PosedHead, Term
from lifemask.model.morphable import MorphableModel
from lifemask.perception.landmark_sets import CLASSIC_68, FEATURES, JAW
from lifemask.perception.observation import Observation

STATIC_ROUNDS = 3
# For each round with the contour: how far, in metres, edges are sought. None matches the jaw landmarks alone.
CONTOUR_ROUNDS: dict[str, tuple[float | None, ...]] = {
    "edges": (0.004, 0.003, 0.002),
    "landmarks": (None, None),
    "fast": (),
}
STEPS_PER_CONTOUR = 2


def fit(model: MorphableModel, observations: Sequence[Observation], method: str) -> list[PosedHead]:
    """One identity, and an expression and a pose for each observation."""
    chosen = CLASSIC_68 if method == "landmarks" else FEATURES
    points, prior = ModelPoints.of(model, model.tracked[chosen]), expression_prior(model.expression_names)
    rest = np.zeros(model.identity.shape[2]), np.zeros(model.expressions.shape[2])
    views = [PosedHead(*rest, initial_pose(model, seen)) for seen in observations]

    def terms_of(view: PosedHead, seen: Observation, contoured: bool = False, reach: float | None = None) -> list[Term]:
        static = LandmarkTerm.build(points, seen.landmarks.points, chosen, view.pose)
        if not contoured:
            return [static]
        contour = find_contour(model, model.shape(view.identity, view.expression), view.pose.camera)
        jaw = match_jaw(model, contour, static.targets[np.isin(chosen, JAW)], view.pose.scale)
        return [static, jaw, match_edges(model, contour, seen, view.pose.scale, reach)] if reach else [static, jaw]

    for _ in range(STATIC_ROUNDS):
        views = take_step(views, [terms_of(*pair) for pair in zip(views, observations, strict=True)], prior)
    for reach in CONTOUR_ROUNDS[method]:
        terms = [terms_of(view, seen, True, reach) for view, seen in zip(views, observations, strict=True)]
        for _ in range(STEPS_PER_CONTOUR):
            views = take_step(views, terms, prior)
    return views
