import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.optimize import least_squares

import lifemask
from lifemask.avatar.shape_keys import seat_parts
from lifemask.evaluation.render import render
from lifemask.evaluation.splits import london_sitters
from lifemask.evaluation.vertex_error import aligned, face_region, vertex_distances
from lifemask.fitting.camera import Camera
from lifemask.fitting.contours import find_contour
from lifemask.fitting.correction import pliable
from lifemask.fitting.edge_search import EDGE_KINDS, Search
from lifemask.fitting.evidence import RECIPES, static_terms, surface_terms
from lifemask.fitting.expression_prior import expression_prior
from lifemask.fitting.identity_prior import identity_precision
from lifemask.fitting.pose import NEARNESS, NEARNESS_RANGE
from lifemask.fitting.solver import take_step
from lifemask.fitting.strangers import find_strangers
from lifemask.fitting.terms import PosedHead
from lifemask.model.storage import save_model
from lifemask.options import METHODS, VARIANTS


def photograph(model, vertices, yaw):
    camera = Camera.orbiting(model.face_centre - [0, 0, 0.05], yaw, 0, 1.2, 0.36, 512)
    backdrop = np.full((512, 512, 3), (50, 70, 110), np.uint8)
    return render(model, vertices, model.colours, camera, backdrop, np.array([0.6, 0.5, 1]), 0.2), camera


def gap(model, vertices, true):
    face = face_region(model)
    return vertex_distances(aligned(vertices, true, face), true)[face].mean()


def all_terms(model, head):
    view, seen, fitted = head.views[0].fit, head.views[0].observation, pliable(model)
    return static_terms(fitted, view, seen, RECIPES["edges"], 1) + surface_terms(fitted, view, seen, RECIPES["edges"])


@pytest.fixture(scope="module")
def stranger(model):
    return model.shape(np.random.default_rng(3).normal(size=model.identity.shape[2]))


@pytest.mark.parametrize("method", VARIANTS)
def test_each_variant_gives_a_head_of_its_own_near_the_default(sample, head, face_gap, method):
    assert set(RECIPES) == {*METHODS, *VARIANTS}
    variant = lifemask.reconstruct(sample, method=method)
    assert 0.01 < face_gap(variant, head) < 6
    assert face_gap(variant, lifemask.reconstruct(sample, method="landmarks")) > 0.01


@pytest.mark.parametrize(("kind", "millimetres"), [("soft", 1.6), ("hard", 1.6), ("canny", 0.3), ("blended", 0.3)])
def test_each_kind_of_edge_finds_a_contour_that_was_moved(model, stranger, kind, millimetres):
    picture, camera = photograph(model, stranger, 40)
    contour, scale = find_contour(model, stranger, camera), camera.pixels_per_metre(model.face_centre)
    contour = contour[contour.outermost & (contour.points.on(model.regions["face"]) > 0.9)]
    moved = replace(contour, pixels=contour.pixels - 0.002 * scale * contour.normals)
    found = EDGE_KINDS[kind](Search(lifemask.reconstruct(picture).views[0].observation, moved, scale))
    assert np.isfinite(found.spreads).mean() > 0.8
    assert 1000 * np.median(np.abs(found.places - 0.002)) < millimetres


def test_edges_shading_and_more_photos_each_bring_the_head_nearer(model, stranger):
    pictures = [photograph(model, stranger, yaw)[0] for yaw in (35, 0, -60)]
    fits = [lifemask.reconstruct(pictures[0], method=method) for method in ("landmarks", "unshaded", "edges")]
    gaps = [gap(model, head.vertices, stranger) for head in (*fits, lifemask.reconstruct(pictures))]
    assert gaps == sorted(gaps, reverse=True) and gaps[0] < gap(model, model.mean, stranger)


def test_the_shading_term_has_the_slope_of_its_energy(model, head):
    term, view = all_terms(model, head)[-1], head.views[0].fit
    step = np.random.default_rng(0).normal(0, 0.01, len(view.identity))
    ahead, behind = (term.linearize(replace(view, identity=view.identity + way * step)).values for way in (1, -1))
    here = term.linearize(view)
    assert here.values @ here.jacobian[:, : len(step)] @ step == pytest.approx(
        (ahead @ ahead - behind @ behind) / 4, 0.05
    )


def test_the_solver_ends_where_scipys_trust_region_reflective_solver_does(model, head):
    fitted, start = pliable(model), head.views[0].fit
    # Without Cauchy's loss, whose weights the reference would take for part of the residuals.
    terms = [replace(term, tolerance=np.inf) if hasattr(term, "tolerance") else term for term in all_terms(model, head)]
    precision, prior = identity_precision(model, fitted), expression_prior(model.expression_names)
    modes, roots = len(start.identity), [np.linalg.cholesky(one).T for one in (precision, prior.precision)]

    def system(x):
        view = PosedHead(x[:modes], x[modes:-7], start.pose.stepped(x[-7:]))
        parts, (lens_miss, lens_slope) = [term.linearize(view) for term in terms], view.pose.prior()
        rows = np.zeros((len(x) - 6, len(x)))
        rows[:modes, :modes], rows[modes:-1, modes:-7], rows[-1, -7:] = *roots, lens_slope
        priors = rows[:-1] @ x + np.pad(np.linalg.solve(roots[1].T, prior.slope), (modes, 0))
        return np.r_[*(part.values for part in parts), priors, lens_miss], np.vstack(
            [*(p.jacobian for p in parts), rows]
        )

    guess = np.r_[np.zeros(modes), np.full(len(start.expression), 0.1), np.zeros(7)]
    bounds = np.tile([[-np.inf], [np.inf]], len(guess))
    bounds[:, modes:-7], bounds[:, NEARNESS - 7] = [[0], [1]], np.array(NEARNESS_RANGE) - start.pose.nearness
    best = least_squares(lambda x: system(x)[0], guess, lambda x: system(x)[1], bounds, x_scale="jac", ftol=1e-6).x
    views = [PosedHead(guess[:modes], guess[modes:-7], start.pose)]
    for _ in range(8):
        views = take_step(views, [terms], precision, prior)
    assert gap(model, fitted.shape(views[0].identity), fitted.shape(best[:modes])) < 0.05
    assert views[0].expression == pytest.approx(best[modes:-7], abs=0.02)


def test_a_crooked_face_comes_out_crooked_and_its_lids_still_close(model):
    bend = 0.004 * np.exp(-0.5 * np.square((model.mean - model.landmarks.on(model.mean)[8]) / 0.035).sum(axis=1))
    head = lifemask.reconstruct(
        [photograph(model, model.mean + np.outer(bend, [1, 0, 0]), yaw)[0] for yaw in (-30, 0, 30)]
    )
    marks = model.landmarks.on(head.vertices)
    assert marks[8, 0] - 2 * marks[33, 0] + marks[27, 0] > 0.001
    for side in ("left", "right"):
        shut = head.vertices + head.shape_keys[f"eyeBlink{side.title()}"]
        upper, lower = (shut[model.lines[f"{side}_{lid}_lid"], 1].mean() for lid in ("upper", "lower"))
        assert upper - lower < 0.0003


def test_a_saved_fit_gives_the_head_back_by_its_documented_formula(model, head, tmp_path):
    head.save(tmp_path / "me.json")
    fit = json.loads((tmp_path / "me.json").read_text())
    centres, heights, width = (np.array(fit["correction"][key]) for key in ("centres", "heights", "width"))
    offsets = np.exp(-np.square(model.mean[:, None] - centres).sum(axis=2) / (2 * width**2)) @ heights
    assert 0.0001 < np.abs(offsets).max() < 0.004
    rebuilt, outside = model.shape(np.array(fit["identity"])) + offsets, model.regions["exterior"] > 0
    assert rebuilt[outside] == pytest.approx(head.vertices[outside], abs=1e-6)
    assert seat_parts(model, rebuilt) == pytest.approx(head.vertices, abs=1e-6)


def test_a_model_with_fewer_modes_and_no_smile_is_fitted_too(model, sample, head, tmp_path):
    kept = [index for index, name in enumerate(model.expression_names) if not name.startswith("mouth")]
    names = tuple(model.expression_names[index] for index in kept)
    plain = replace(
        model,
        name="plain",
        identity=model.identity[..., :60],
        expressions=model.expressions[..., kept],
        expression_names=names,
    )
    save_model(plain, tmp_path / "plain.npz")
    view = lifemask.reconstruct([sample, sample], model=lifemask.load_model(tmp_path / "plain.npz")).views[0]
    assert tuple(view.expression) == model.expression_names
    assert view.landmarks[27:48] == pytest.approx(head.views[0].landmarks[27:48], abs=3)


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("method", ["edges", "soft", "canny"])
def test_a_box_on_a_blank_picture_still_gives_a_head(model, method, level):
    head = lifemask.reconstruct(np.full((200, 200, 3), level, np.uint8), method=method, box=(50, 50, 150, 150))
    assert np.abs(head.vertices - model.mean).max() < 0.1


def test_a_grey_photo_gives_nearly_the_same_head(portrait, head, model):
    grey = cv2.cvtColor(np.array(portrait.convert("L")), cv2.COLOR_GRAY2RGB)
    assert gap(model, lifemask.reconstruct(grey).vertices, head.vertices) < 1.5


@pytest.mark.parametrize(
    ("people", "strangers"),
    [
        ("aa", []),
        ("aaaa", []),
        ("ab", [0, 1]),
        ("aba", [1]),
        ("abaac", [1, 4]),
        ("abc", [0, 1, 2]),
        ("aabb", [0, 1, 2, 3]),
    ],
)
def test_strangers_are_those_outside_the_majority(people, strangers):
    assert find_strangers(0.6 * np.equal.outer(list(people), list(people)), 1 - np.eye(len(people))) == strangers


def test_someone_elses_photo_is_named(data, sample):
    photos = sorted(london_sitters(data / "london", set_aside=True)[0].iterdir())[:6]
    assert lifemask.reconstruct(photos).warnings == []
    (warning,) = lifemask.reconstruct([*photos[:2], sample, *photos[2:]]).warnings
    assert warning.startswith("portrait.jpg seems to show someone else")
