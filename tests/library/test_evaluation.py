"""The measures, against cases whose answer is known."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from lifemask.evaluation import wflw
from lifemask.evaluation.backdrop import trace_outline
from lifemask.evaluation.drawing import PALETTE, plot_curves
from lifemask.evaluation.heat_maps import HEADING, TILE, draw_heat_maps
from lifemask.evaluation.profile_error import NOSE_TIP, Profile, place
from lifemask.evaluation.recognition import face_distances, recognition_rate
from lifemask.evaluation.render import render
from lifemask.evaluation.vertex_error import aligned, face_region, normal_angles, vertex_distances
from lifemask.fitting.contours import Contour
from lifemask.fitting.pose import Pose
from lifemask.geometry.rigid import Similarity, rotation_from_vector
from lifemask.perception.photo import Photo

MOVE = Similarity(rotation_from_vector(np.array([0.2, -0.4, 0.1])), np.array([0.1, 0.2, 0.3]), 1.3)


@pytest.fixture(scope="module")
def person(model):
    return model.shape(np.random.default_rng(0).standard_normal(model.identity.shape[2]))


def test_the_outline_is_finer_than_a_pixel_and_ignores_a_lash():
    x, y = np.meshgrid(np.arange(300) + 0.5, np.arange(300) + 0.5)
    centre, radius = np.array([60.3, 150.6]), 90.4
    cover = np.clip(radius - np.hypot(x - centre[0], y - centre[1]) + 0.5, 0, 1)[..., None]
    vignette = 225 - 0.0008 * ((x - 150) ** 2 + (y - 150) ** 2)[..., None]
    pixels = (cover * [205, 160, 140] + (1 - cover) * vignette).round().astype(np.uint8)
    pixels[150, 151:165] = 30
    outline = trace_outline(Photo("", pixels), np.array([150.0, 150.0]), 1, 1400)
    misses = np.abs(np.linalg.norm(outline.pixels - centre, axis=1) - radius)
    assert misses.mean() < 0.15
    assert misses.max() < 2
    assert outline.nearest(centre + np.array([[0, radius + 3], [0, radius - 2]]))[1] == pytest.approx([3, -2], abs=0.3)


def test_a_bare_backdrop_has_no_outline():
    assert trace_outline(Photo("", np.full((200, 200, 3), 220, np.uint8)), np.full(2, 100.0), 1, 900) is None


@pytest.mark.parametrize("forward", [-1, 1])
def test_the_true_head_fits_its_profile_and_the_mean_head_does_not(model, person, forward):
    turn = rotation_from_vector(np.array([0, 1.5 * forward, 0]))
    pose = Pose(turn, np.zeros(2), 1400, 0.8, model.face_centre, np.full(2, 200.0), (400, 400), None)
    backdrop = np.full((400, 400, 3), 220, np.uint8)
    photo = Photo("", render(model, person, model.colours, pose.camera, backdrop, np.array([0, 0.3, 1]), 0.5))
    outline = trace_outline(photo, pose.camera.project(model.landmarks.on(person))[NOSE_TIP], forward, pose.scale)
    start = pose.stepped(np.array([0.05, -0.05, 0.05, 0.004, -0.004, 0.05, 0]))
    points = pose.camera.project(model.dense.on(person))
    profile = Profile(Path(), outline, np.ones(len(outline.pixels), bool), points, start, forward)
    true, mean = (1000 * np.abs(place(model, head, profile).gaps).mean() / pose.scale for head in (person, model.mean))
    assert true < 0.15
    assert mean > 0.7

    hidden = np.isnan(place(model, person, replace(profile, bare=outline.pixels[:, 1] > 170)).gaps)
    assert hidden[0]
    assert not hidden[-1]


def test_the_recognition_rate_is_the_mean_over_all_groups():
    distances = np.random.default_rng(0).uniform(size=(7, 7)) - 0.3 * np.eye(7)
    groups = [distances[np.ix_(group, group)] for group in combinations(range(7), 4)]
    assert recognition_rate(distances, 4) == pytest.approx(np.mean([one.argmin(axis=1) == range(4) for one in groups]))


def test_a_missed_face_and_a_tie_are_mistakes():
    faces = list(np.random.default_rng(0).normal(size=(4, 30, 3)))
    assert recognition_rate(face_distances(faces, [MOVE(face) for face in faces])) == 1
    assert recognition_rate(face_distances([None, *faces[1:]], [*faces[:3], None])) == 0.5
    assert recognition_rate(face_distances(faces, [faces[0]] * 4)) == 0


def test_vertex_and_normal_distances_ignore_placement_but_not_shape(model, person):
    face = face_region(model)
    same, other = aligned(MOVE(person), person, face), aligned(model.mean, person, face)
    assert vertex_distances(same, person).max() < 0.01
    assert normal_angles(model, same, person)[face].max() < 0.1
    assert vertex_distances(other, person)[face].mean() > 1
    assert normal_angles(model, other, person)[face].mean() > 2


def test_the_contour_counts_as_a_line_with_ends():
    contour = Contour(None, np.array([[0.0, 0], [10, 0]]), np.array([[0.0, 1], [0, 1]]), None)
    assert wflw.distances_to_contour(np.array([[5, 2], [18, 4]]), contour, 5) == pytest.approx([2, 5])


def test_a_heat_map_is_red_where_the_error_is_large(model):
    picture = draw_heat_maps(model, {"": np.where(model.mean[:, 0] > 0, 0.9, 0.1)}, "")
    red, _, blue = picture[HEADING + TILE // 2 + 15, [TILE // 2 - 35, TILE // 2 + 35]].T.astype(int)
    assert list(np.sign(red - blue)) == [-1, 1]


def test_a_rising_curve_rises_and_skips_what_is_unknown():
    picture = plot_curves(np.arange(5), {"": np.array([1, 2, np.nan, 4, 5])}, "", "")
    rows, columns = np.nonzero(np.all(picture[:, :700] == PALETTE[0], axis=2))
    assert np.corrcoef(rows, columns)[0, 1] < -0.99
    assert np.diff(np.unique(columns)).max() > 250
