"""Follows a pin while it is dragged, at a cost that does not grow with the number of photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.pins import Pin, pin_places, pin_terms
from lifemask.fitting.placing import AnchorTerm, place
from lifemask.fitting.solver import identity_evidence, normal_equations, take_step
from lifemask.fitting.stages import Solution
from lifemask.fitting.terms import ModelPoints, PosedHead, Residuals, Term

NEGLIGIBLE = 1e-12  # of the stiffest direction


@dataclass(frozen=True)
class FrozenTerm:
    """Any terms as the quadratic that they are near one view."""

    origin: PosedHead
    residuals: Residuals

    @classmethod
    def of(cls, origin: PosedHead, hessian: FloatArray, gradient: FloatArray) -> "FrozenTerm":
        stiffness, directions = np.linalg.eigh(hessian)
        felt = stiffness > NEGLIGIBLE * stiffness.max()
        roots, rows = np.sqrt(stiffness[felt]), directions.T[felt]
        return cls(origin, Residuals(rows @ gradient / roots, roots[:, None] * rows))

    def linearize(self, view: PosedHead) -> Residuals:
        origin, slopes = self.origin, self.residuals.jacobian
        moves = view.identity - origin.identity, view.expression - origin.expression, view.pose.since(origin.pose)
        return Residuals(self.residuals.values + slopes @ np.concatenate(moves), slopes)


class Drag:
    """One view of a solution, with all that is known besides that view's pins frozen."""

    def __init__(self, solution: Solution, index: int) -> None:
        self.solution, self.start = solution, solution.views[index]
        evidence, modes = solution.evidence[index], len(self.start.identity)
        self._pins_alone = isinstance(evidence[0], AnchorTerm)
        hessian, gradient = normal_equations(self.start, evidence)
        if self._pins_alone:
            hessian[:], gradient[:] = 0, 0
        for other, (view, terms) in enumerate(zip(solution.views, solution.terms(), strict=True)):
            if other != index:
                told = identity_evidence(view, terms, solution.expression_prior)
                hessian[:modes, :modes] += told[:, :-1]
                gradient[:modes] += told[:, -1]
        self._frozen = FrozenTerm.of(self.start, hessian, gradient)

    def follow(self, pins: Sequence[Pin]) -> PosedHead:
        """The view, had it these pins in place of its own."""
        solution, view = self.solution, self.start
        terms: list[Term] = [self._frozen]
        if self._pins_alone:
            points = ModelPoints.of(solution.model, pin_places(pins)).at(view.identity, view.expression)
            view = replace(view, pose=place(view.pose, points, pins))
            terms.append(AnchorTerm(view.pose))
        terms += pin_terms(solution.model, pins, view.pose.scale)
        return take_step([view], [terms], solution.precision, solution.expression_prior)[0]
