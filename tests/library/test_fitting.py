from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares

from lifemask.fitting.camera import Camera
from lifemask.fitting.contour_term import ContourTerm
from lifemask.fitting.contours import find_contour
from lifemask.fitting.expression_prior import expression_prior
from lifemask.fitting.identity_prior import identity_precision
from lifemask.fitting.pose import NEARNESS, NEARNESS_RANGE, Pose
from lifemask.fitting.solver import take_step
from lifemask.fitting.terms import ModelPoints, PosedHead
from lifemask.geometry.mesh import unit
from lifemask.geometry.raster import rasterize
from lifemask.geometry.rigid import Similarity, rotation_from_vector
from lifemask.perception.lens import Lens

MODES, KEYS = 220, 52


def random_view(model, rng, lens=None):
    rotation = rotation_from_vector(rng.normal(0, 0.3, 3))
    pose = Pose(rotation, rng.normal(0, 0.03, 2), 2000, 1.5, model.face_centre, np.full(2, 256), (512, 512), lens)
    return PosedHead(rng.normal(size=MODES), rng.uniform(size=KEYS) * (rng.random(KEYS) < 0.1), pose)


def stepped(view, step):
    return PosedHead(view.identity + step[:MODES], view.expression + step[MODES:-7], view.pose.stepped(step[-7:]))


def exact_term(model, view, rng):
    """Each landmark seen along a random direction, without error."""
    targets = view.pose.camera.project(model.tracked.on(model.shape(view.identity, view.expression)))
    directions = unit(rng.normal(size=targets.shape))
    return ContourTerm(ModelPoints.of(model, model.tracked), targets, directions, np.ones(len(targets)), np.inf)


@given(st.integers(0, 2**32))
def test_jacobians_match_finite_differences(model, seed):
    rng = np.random.default_rng(seed)
    view = random_view(model, rng, Lens(1500, 0.1) if seed % 2 else None)
    term = exact_term(model, view, rng)
    step = rng.normal(size=MODES + KEYS + 7) * np.r_[np.full(MODES + KEYS, 0.01), np.full(6, 1e-4), 0.01]
    ahead, behind = stepped(view, step), stepped(view, -step)
    change = (term.linearize(ahead).values - term.linearize(behind).values) / 2
    assert term.linearize(view).jacobian @ step == pytest.approx(change, abs=2e-3)
    assert view.pose.prior()[1] @ step[-7:] == pytest.approx((ahead.pose.prior()[0] - behind.pose.prior()[0]) / 2, 1e-3)


def test_a_step_is_the_bounded_least_squares_optimum(model):
    rng = np.random.default_rng(1)
    truth, prior = random_view(model, rng), expression_prior(model.expression_names)
    start, term = PosedHead(np.zeros(MODES), np.zeros(KEYS), truth.pose), exact_term(model, truth, rng)
    misses, (lens_miss, lens_slope) = term.linearize(start), start.pose.prior()
    root = np.linalg.cholesky(prior.precision).T
    rows = np.vstack([misses.jacobian, np.eye(MODES + KEYS + 1, MODES + KEYS + 7)])
    rows[-KEYS - 1 : -1, MODES:-7], rows[-1, -7:] = root, lens_slope
    values = np.r_[misses.values, np.zeros(MODES), np.linalg.solve(root.T, prior.slope), lens_miss]
    bounds = np.tile([[-np.inf], [np.inf]], rows.shape[1])
    bounds[:, MODES:-7], bounds[:, NEARNESS - 7] = [[0], [1]], np.array(NEARNESS_RANGE) - start.pose.nearness
    guess = np.r_[np.zeros(MODES), np.full(KEYS, 0.1), np.zeros(7)]
    best = least_squares(lambda x: rows @ x + values, guess, lambda x: rows, bounds, x_scale="jac", ftol=1e-13).x
    (ours,) = take_step([start], [[term]], np.eye(MODES), prior)
    assert np.r_[ours.identity, ours.expression] == pytest.approx(best[:-7], abs=2e-3)


def test_several_views_give_one_identity_and_their_own_expressions(model):
    rng = np.random.default_rng(2)
    identity, jaw = rng.normal(size=MODES), model.expression_names.index("jawOpen")
    truths = [
        replace(random_view(model, rng), identity=identity, expression=np.eye(KEYS)[jaw] * amount)
        for amount in (0, 0.3, 0.7)
    ]
    terms = [[exact_term(model, truth, rng)] for truth in truths]
    views = [PosedHead(np.zeros(MODES), np.zeros(KEYS), true.pose.stepped(np.full(7, 0.03))) for true in truths]
    for _ in range(6):
        views = take_step(views, terms, identity_precision(model), expression_prior(model.expression_names))
    assert [view.expression[jaw] for view in views] == pytest.approx([0, 0.3, 0.7], abs=0.08)
    face = model.regions["face"] > 0.5
    found, true = model.shape(views[0].identity)[face], model.shape(identity)[face]
    assert np.linalg.norm(Similarity.between(found, true)(found) - true, axis=1).mean() < 0.001


@pytest.mark.parametrize("yaw", [0, 35, -70])
def test_the_outermost_contour_lies_on_the_silhouette(model, yaw):
    camera = Camera.orbiting(model.face_centre, yaw, 5, 0.8, 0.5, 500)
    raster = rasterize(camera.project(model.mean), model.exterior, (500, 500), camera.depths(model.mean))
    covered = raster.paint(np.ones(len(model.mean)))
    contour = find_contour(model, model.mean, camera)
    contour = contour[contour.outermost]
    for step, expected in ((3, 0), (-2, 1)):
        columns, rows = (contour.pixels + step * contour.normals).astype(int).T
        assert len(rows) > 100
        assert np.mean(covered[rows, columns].round() == expected) > 0.9
