"""Gauss-Newton steps over one identity and every view's expression and pose.

Each view's own parameters are eliminated (a Schur complement), so the cost grows linearly with the number of photos.
"""

from collections.abc import Sequence

import numpy as np

from lifemask.arrays import BoolArray, FloatArray
from lifemask.fitting.expression_prior import ExpressionPrior
from lifemask.fitting.pose import NEARNESS, NEARNESS_RANGE, POSE_PARAMETERS
from lifemask.fitting.terms import PosedHead, Term

MAX_BOUND_CHANGES = 12
SMALL_BLOCK = 64  # rows and columns of a product that BLAS leaves on one thread

Equations = tuple[FloatArray, FloatArray]


def _narrow_gram(jacobian: FloatArray) -> FloatArray:
    """J' J for a video frame: too narrow to gain from BLAS's threads, which would spin on the tracker's cores."""
    blocks = np.pad(jacobian, ((0, -len(jacobian) % SMALL_BLOCK), (0, 0))).reshape(-1, SMALL_BLOCK, jacobian.shape[1])
    return (blocks.transpose(0, 2, 1) @ blocks).sum(axis=0)


def normal_equations(view: PosedHead, terms: Sequence[Term]) -> Equations:
    """J' J and J' r, over the identity, the expression and the pose."""
    parts = [term.linearize(view) for term in terms]
    jacobian = np.concatenate([part.jacobian for part in parts], dtype=float)
    hessian = jacobian.T @ jacobian if len(view.identity) else _narrow_gram(jacobian)
    return hessian, jacobian.T @ np.concatenate([part.values for part in parts])


class _ViewSystem:
    """One view's normal equations, and which of its own parameters rest on a bound."""

    def __init__(self, view: PosedHead, equations: Equations, prior: ExpressionPrior) -> None:
        modes, keys = len(view.identity), len(view.expression)
        hessian, gradient = equations
        self.shared, self.shared_gradient = hessian[:modes, :modes], gradient[:modes]
        self.coupling, self.own, self.gradient = hessian[modes:, :modes], hessian[modes:, modes:], gradient[modes:]

        self.own[:keys, :keys] += prior.precision
        self.gradient[:keys] += prior.precision @ view.expression + prior.slope
        residual, slope = view.pose.prior()
        self.own[keys:, keys:] += np.outer(slope, slope)
        self.gradient[keys:] += residual * slope

        self.low = np.append(-view.expression, np.full(POSE_PARAMETERS, -np.inf))
        self.high = np.append(1 - view.expression, np.full(POSE_PARAMETERS, np.inf))
        self.low[keys + NEARNESS], self.high[keys + NEARNESS] = np.array(NEARNESS_RANGE) - view.pose.nearness
        self.at_low: BoolArray = self.low > -1e-9
        self.at_high: BoolArray = self.high < 1e-9

    def own_step(self) -> FloatArray:
        """The view's best step as an affine function of the identity's: (E + 7, K + 1), the constant last."""
        free = ~(self.at_low | self.at_high)
        affine = np.zeros((len(free), self.coupling.shape[1] + 1))
        affine[:, -1] = np.where(self.at_low, self.low, np.where(self.at_high, self.high, 0))
        pulls = np.column_stack([self.coupling, self.gradient + self.own @ affine[:, -1]])
        affine[free] = -np.linalg.inv(self.own[np.ix_(free, free)]) @ pulls[free]
        return affine

    def update_bounds(self, identity_step: FloatArray, step: FloatArray) -> bool:
        """Holds what has crossed a bound and frees what pulls away from one. Says whether anything changed."""
        force = self.gradient + self.coupling @ identity_step + self.own @ step
        at_low = np.where(self.at_low, force > 0, step < self.low)
        at_high = np.where(self.at_high, force < 0, step > self.high)
        changed = bool(np.any(at_low != self.at_low) or np.any(at_high != self.at_high))
        self.at_low, self.at_high = at_low, at_high
        return changed


def identity_evidence(view: PosedHead, terms: Sequence[Term], prior: ExpressionPrior) -> FloatArray:
    """(K, K + 1) the identity's Hessian and gradient from one view, whose own parameters follow it."""
    system = _ViewSystem(view, normal_equations(view, terms), prior)
    return np.column_stack([system.shared, system.shared_gradient]) + system.coupling.T @ system.own_step()


def take_step(
    views: Sequence[PosedHead], terms: Sequence[Sequence[Term]], precision: FloatArray, prior: ExpressionPrior
) -> list[PosedHead]:
    """One step on the terms of each view, the identity's prior `precision`, and the expression and camera priors."""
    equations = [normal_equations(view, its_terms) for view, its_terms in zip(views, terms, strict=True)]
    return step_on(views, equations, precision, prior)


def step_on(
    views: Sequence[PosedHead], equations: Sequence[Equations], precision: FloatArray, prior: ExpressionPrior
) -> list[PosedHead]:
    """The same, given each view's normal equations, which it uses up."""
    identity = views[0].identity
    systems = [_ViewSystem(view, its_own, prior) for view, its_own in zip(views, equations, strict=True)]
    shared = np.column_stack([precision, precision @ identity])
    shared += sum(np.column_stack([system.shared, system.shared_gradient]) for system in systems)
    for _ in range(MAX_BOUND_CHANGES):
        affines = [system.own_step() for system in systems]
        reduced = shared + sum(system.coupling.T @ affine for system, affine in zip(systems, affines, strict=True))
        identity_step = -np.linalg.solve(reduced[:, :-1], reduced[:, -1])
        steps = [affine @ np.append(identity_step, 1) for affine in affines]
        changes = [system.update_bounds(identity_step, step) for system, step in zip(systems, steps, strict=True)]
        if not any(changes):
            break
    steps = [np.clip(step, system.low, system.high) for system, step in zip(systems, steps, strict=True)]
    return [
        PosedHead(
            identity + identity_step,
            np.clip(view.expression + step[:-POSE_PARAMETERS], 0, 1),
            view.pose.stepped(step[-POSE_PARAMETERS:]),
        )
        for view, step in zip(views, steps, strict=True)
    ]
