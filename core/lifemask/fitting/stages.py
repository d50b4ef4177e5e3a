"""Ding and Mok's stages: pose, static landmarks, and then the contour, with hard edges and shading."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.correction import pliable
from lifemask.fitting.evidence import RECIPES, model_points, static_terms, surface_terms
from lifemask.fitting.expression_prior import ExpressionPrior, expression_prior
from lifemask.fitting.identity_prior import identity_precision
from lifemask.fitting.pins import Pin, pin_terms
from lifemask.fitting.placing import AnchorTerm
from lifemask.fitting.pose import initial_pose
from lifemask.fitting.solver import identity_evidence, take_step
from lifemask.fitting.start import regressed_coefficients
from lifemask.fitting.terms import PosedHead, Term
from lifemask.model.morphable import MorphableModel
from lifemask.perception.observation import Observation

STATIC_ROUNDS = 2
LEAST_LIKENESS = 1e-6


@dataclass(frozen=True, eq=False)
class Solution:
    """One identity, an expression and a pose for each observation, and the energy that they minimise."""

    model: MorphableModel  # with dense points, `pliable(model.working)`
    views: list[PosedHead]
    evidence: list[list[Term]]  # each view's, besides its pins
    pins: Sequence[Sequence[Pin]]
    precision: FloatArray  # of the identity's prior

    @property
    def expression_prior(self) -> ExpressionPrior:
        return expression_prior(self.model.expression_names)

    def terms(self) -> list[list[Term]]:
        each = zip(self.views, self.evidence, self.pins, strict=True)
        return [evidence + pin_terms(self.model, pins, view.pose.scale) for view, evidence, pins in each]

    def stepped(self) -> "Solution":
        return replace(self, views=take_step(self.views, self.terms(), self.precision, self.expression_prior))

    def tempered(self, likeness: float) -> "Solution":
        """That share of the way from the average face, but for what pins hold.

        The prior grows by a multiple of all that the photos tell, so that every feature gives way alike.
        """
        if likeness == 1:
            return self
        pairs = zip(self.views, self.evidence, strict=True)
        told = sum(identity_evidence(view, terms, self.expression_prior)[:, :-1] for view, terms in pairs)
        stiffer = self.precision + (1 / max(likeness, LEAST_LIKENESS) - 1) * (self.precision + told)
        return replace(self, precision=stiffer).stepped().stepped()


def fit(model: MorphableModel, observations: Sequence[Observation], method: str) -> list[PosedHead]:
    """The views of a solution without pins. For `fast`, the regressor's own."""
    if RECIPES[method].points == "regressed":
        views, regressed = _regressed_views(model.working, observations)
        if regressed:
            return views
    return solve(model, observations, method, [()] * len(observations)).views


def solve(
    model: MorphableModel, observations: Sequence[Observation], method: str, pins: Sequence[Sequence[Pin]]
) -> Solution:
    model, recipe = model.working, RECIPES[method]
    views, _ = _regressed_views(model, observations)
    fitted = pliable(model) if recipe.points == "dense" else model
    identity = np.pad(views[0].identity, (0, fitted.identity.shape[2] - model.identity.shape[2]))
    views = [replace(view, identity=identity) for view in views]
    solution = Solution(fitted, views, [], pins, identity_precision(model, fitted))
    faces = sum(not seen.pins_alone for seen in observations)
    for _ in range(STATIC_ROUNDS):
        terms: list[list[Term]] = [
            [AnchorTerm(start.pose)] if seen.pins_alone else static_terms(fitted, view, seen, recipe, faces)
            for start, view, seen in zip(views, solution.views, observations, strict=True)
        ]
        solution = replace(solution, evidence=terms).stepped()
    # One round only: matched again to the head that they have moved, edges and shading drift towards their own errors.
    pairs = zip(solution.views, observations, strict=True)
    surfaces = [[] if seen.pins_alone else surface_terms(fitted, view, seen, recipe) for view, seen in pairs]
    if not any(surfaces) and not any(pins):
        return solution
    return replace(solution, evidence=[static + more for static, more in zip(terms, surfaces, strict=True)]).stepped()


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
