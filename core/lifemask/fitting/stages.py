"""Ding and Mok's stages: pose, static landmarks, jaw landmarks on the contour, and then hard edges."""

from collections.abc import Sequence

import numpy as np

from lifemask.fitting.evidence import contour_terms, model_points, static_terms
from lifemask.fitting.expression_prior import expression_prior
from lifemask.fitting.identity_prior import identity_precision
from lifemask.fitting.pose import initial_pose
from lifemask.fitting.solver import take_step
from lifemask.fitting.terms import PosedHead
from lifemask.model.morphable import MorphableModel
from lifemask.perception.observation import Observation

STATIC_ROUNDS = 3
# For each round with the contour: how far, in metres, edges are sought. None matches jaw landmarks alone.
CONTOUR_ROUNDS: dict[str, tuple[float | None, ...]] = {
    "edges": (0.003, 0.002),
    "landmarks": (None, None),
    "fast": (),
}
STEPS_PER_CONTOUR = 2


def fit(model: MorphableModel, observations: Sequence[Observation], method: str) -> list[PosedHead]:
    """One identity, and an expression and a pose for each observation."""
    # A regressor for another model still gives its landmarks, and the solver does the rest.
    known = all(seen.face.coefficients and seen.face.model_name == model.name for seen in observations)
    rest = np.zeros(model.identity.shape[2]), np.zeros(model.expressions.shape[2])
    identities, expressions = zip(*(seen.face.coefficients if known else rest for seen in observations), strict=True)
    identity, marks, views = np.mean(identities, axis=0, dtype=float), model_points(model)["marks"], []
    for seen, expression in zip(observations, np.clip(expressions, 0, 1).astype(float), strict=True):
        views.append(
            PosedHead(identity, expression, initial_pose(marks.at(identity, expression), model.face_centre, seen))
        )
    if known and method == "fast":
        return views

    priors = identity_precision(model), expression_prior(model.expression_names)
    for _ in range(STATIC_ROUNDS):
        terms = [static_terms(model, view, seen, method) for view, seen in zip(views, observations, strict=True)]
        views = take_step(views, terms, *priors)
    for reach in CONTOUR_ROUNDS[method]:
        pairs = zip(terms, views, observations, strict=True)
        together = [static + contour_terms(model, view, seen, reach) for static, view, seen in pairs]
        for _ in range(STEPS_PER_CONTOUR):
            views = take_step(views, together, *priors)
    return views
