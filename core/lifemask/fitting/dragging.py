"""Follows a pin while it is dragged, at a cost that does not grow with the number of photos."""

from collections.abc import Sequence
from dataclasses import replace

from lifemask.fitting.pins import Pin, pin_places, pin_terms
from lifemask.fitting.placing import AnchorTerm, place
from lifemask.fitting.solver import identity_evidence, normal_equations, step_on
from lifemask.fitting.stages import Solution
from lifemask.fitting.terms import ModelPoints, PosedHead, Term


class Drag:
    """One view of a solution, with the normal equations of all but that view's pins worked out once."""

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
        self._hessian, self._gradient = hessian, gradient

    def follow(self, pins: Sequence[Pin]) -> PosedHead:
        """The view, had it these pins, one or more, in place of its own."""
        solution, view = self.solution, self.start
        terms: list[Term] = []
        if self._pins_alone:
            points = ModelPoints.of(solution.model, pin_places(pins)).at(view.identity, view.expression)
            view = replace(view, pose=place(view.pose, points, pins))
            terms.append(AnchorTerm(view.pose))
        terms += pin_terms(solution.model, pins, view.pose.scale)
        hessian, gradient = normal_equations(view, terms)
        equations = hessian + self._hessian, gradient + self._gradient
        return step_on([view], [equations], solution.precision, solution.expression_prior)[0]
