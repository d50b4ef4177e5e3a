"""Ding and Mok's stages: pose, static landmarks, and then the contour, with hard edges and shading."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lifemask.fitting.correction import pliable
from lifemask.fitting.evidence import RECIPES, model_points, static_terms, surface_terms
from lifemask.fitting.expression_prior import expression_prior
from lifemask.fitting.identity_prior import identity_precision
from lifemask.fitting.pose import initial_pose
from lifemask.fitting.solver import take_step
from lifemask.fitting.start import regressed_coefficients
from lifemask.fitting.terms import PosedHead
from lifemask.model.morphable import MorphableModel
from lifemask.perception.observation import Observation

STATIC_ROUNDS = 2


def fit(model: MorphableModel, observations: Sequence[Observation], method: str) -> list[PosedHead]:
    """One identity, and an expression and a pose for each observation.

    With dense points, the identity has the coefficients of `pliable(model.working)`.
    """
    model, recipe = model.working, RECIPES[method]
    views, regressed = _regressed_views(model, observations)
    if regressed and recipe.points == "regressed":
        return views
    fitted = pliable(model) if recipe.points == "dense" else model
    identity = np.pad(views[0].identity, (0, fitted.identity.shape[2] - model.identity.shape[2]))
    views = [replace(view, identity=identity) for view in views]
    priors = identity_precision(model, fitted), expression_prior(model.expression_names)
    for _ in range(STATIC_ROUNDS):
        pairs = zip(views, observations, strict=True)
        terms = [static_terms(fitted, view, seen, recipe, len(views)) for view, seen in pairs]
        views = take_step(views, terms, *priors)
    # One round only: matched again to the head that they have moved, edges and shading drift towards their own errors.
    surfaces = [surface_terms(fitted, view, seen, recipe) for view, seen in zip(views, observations, strict=True)]
    if not any(surfaces):
        return views
    return take_step(views, [static + more for static, more in zip(terms, surfaces, strict=True)], *priors)


def _regressed_views(model: MorphableModel, observations: Sequence[Observation]) -> tuple[list[PosedHead], bool]:
    """And whether the regressor's coefficients serve. If not, it still gives landmarks, which are enough to start."""
    regressed = [regressed_coefficients(model, seen.face) for seen in observations]
    known = all(regressed)
    rest = np.zeros(model.identity.shape[2]), np.zeros(model.expressions.shape[2])
    identities, expressions = zip(*(regressed if known else [rest] * len(regressed)), strict=True)
    identity, marks, views = np.mean(identities, axis=0, dtype=float), model_points(model)["marks"], []
    for seen, expression in zip(observations, np.clip(expressions, 0, 1).astype(float), strict=True):
        views.append(
            PosedHead(identity, expression, initial_pose(marks.at(identity, expression), model.face_centre, seen))
        )
    return views, known
