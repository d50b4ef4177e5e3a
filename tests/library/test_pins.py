"""Pins, likeness, and photos that are placed by pins alone."""

import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lifemask
from lifemask import LifemaskError, Pin
from lifemask.fitting.camera import Camera
from lifemask.fitting.correction import coefficients_of
from lifemask.fitting.dragging import Drag
from lifemask.fitting.pins import pin_places
from lifemask.fitting.placing import placed_by_pins
from lifemask.fitting.stages import solve
from lifemask.geometry.rigid import rotation_from_vector
from lifemask.model.storage import embedded_model
from lifemask.perception.networks import Networks
from lifemask.perception.photo import Photo, load_photo

BLANK = np.full((400, 600, 3), 128, np.uint8)
MARKS = 8, 30, 36, 45, 48, 54, 0


@pytest.fixture(scope="module")
def plain(sample):
    return lifemask.reconstruct(sample)


def miss(model, view, pin):
    """Millimetres."""
    place = pin_places([pin]).on(model.shape(view.identity, view.expression))
    return 1000 * np.linalg.norm(view.pose.camera.project(place) - pin.pixel) / view.pose.scale


def on_nose(view):
    return view.pin(at=view.landmarks[30], to=view.landmarks[30] + (0, 3))


@pytest.mark.parametrize("method", ["edges", "landmarks", "fast"])
def test_a_pin_takes_its_place_along_and_leaves_the_eyes(sample, method):
    before = lifemask.reconstruct(sample, method=method).views[0]
    after = lifemask.reconstruct(sample, method=method, pins={0: [on_nose(before)]}).views[0]
    assert after.landmarks[30] - before.landmarks[30] == pytest.approx((0, 3), abs=0.6)
    assert np.abs(after.landmarks[36:48] - before.landmarks[36:48]).mean() < 0.7
    assert after.pins == (on_nose(before),)


def test_a_pin_that_is_not_moved_changes_next_to_nothing(sample, plain):
    pin = plain.views[0].pin(at := plain.views[0].landmarks[33], at)
    assert np.abs(lifemask.reconstruct(sample, pins={0: [pin]}).vertices - plain.vertices).max() < 0.0002
    assert Pin(**json.loads(json.dumps(asdict(pin)))) == pin


def test_a_drag_shows_what_the_whole_fit_will_give(sample):
    pixels = load_photo(sample).pixels
    head = lifemask.reconstruct([pixels, pixels[:, ::-1]])
    seen, pin = [view.observation for view in head.views], on_nose(head.views[0])
    other = [head.views[1].pin(at := head.views[1].landmarks[5], at + np.array([-2, 0]))]
    live = Drag(solve(head.model, seen, "edges", [[], other]), 0).follow([pin])
    final = solve(head.model, seen, "edges", [[pin], other])
    assert max(miss(final.model, view, pin) for view in (live, final.views[0])) < 0.5
    apart = final.model.shape(live.identity) - final.model.shape(final.views[0].identity)
    assert np.linalg.norm(apart - apart.mean(axis=0), axis=1).mean() < 0.0006


def test_likeness_runs_from_the_average_face_and_pins_hold(sample, plain):
    sizes = [np.linalg.norm(lifemask.reconstruct(sample, likeness=share).identity) for share in (0, 0.5, 1)]
    assert sizes[0] < 0.01 and 0.35 < sizes[1] / sizes[2] < 0.6
    pinned = lifemask.reconstruct(sample, likeness=0.5, pins={0: [on_nose(plain.views[0])]}).views[0]
    assert pinned.landmarks[30] - plain.views[0].landmarks[30] == pytest.approx((0, 3), abs=1)


def test_the_average_face_still_wears_the_persons_texture(sample):
    textures = [lifemask.reconstruct(sample, likeness=share, texture_size=512).texture for share in (0, 1)]
    assert np.array_equal(*textures)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.floats(-110, 110), st.floats(-35, 35), st.floats(-3.1, 3.1), st.floats(0.3, 2))
def test_pins_alone_find_any_camera(yaw, pitch, roll, field):
    model = embedded_model()
    camera = Camera.orbiting(model.face_centre, yaw, pitch, 1.25, field, 400)
    seen = (camera.project(model.landmarks.on(model.mean)) - 200) @ rotation_from_vector(np.array([0, 0, roll]))[
        :2, :2
    ] + (380, 170)
    pins = [Pin.on_landmark(mark, seen[mark]) for mark in MARKS]
    found = placed_by_pins(model, Photo("", BLANK), Networks({}), pins).face.marks[:, :2]
    assert np.abs(found - seen).max() * field / 400 < 0.008


def test_a_photo_without_a_face_is_kept_for_its_pins(sample, plain):
    pins = [Pin.on_landmark(mark, plain.views[0].landmarks[mark]) for mark in MARKS]
    head = lifemask.reconstruct(BLANK, pins={0: pins}, texture_size=512)
    assert np.abs(head.views[0].landmarks - plain.views[0].landmarks)[list(MARKS)].max() < 0.5
    assert not head.warnings and head.texture.shape == (512, 512, 3)
    waiting = lifemask.reconstruct([sample, BLANK], pins={1: []}, texture_size=512)
    assert len(waiting.views) == 2 and "4 pins" in waiting.warnings[0]
    assert np.abs(waiting.vertices - plain.vertices).max() < 1e-4


def test_a_saved_fit_gives_its_coefficients_back(plain):
    found = coefficients_of(plain.model, plain.identity, plain.correction)
    assert found == pytest.approx(plain.views[0].fit.identity, abs=1e-4)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (lambda: {"pins": [Pin.on_landmark(30, (1, 1))]}, "dictionary"),
        (lambda: {"pins": {1: []}}, "dictionary"),
        (lambda: {"pins": {0: [(30, 1, 1)]}}, "list of"),
        (lambda: {"pins": {0: [Pin.on_landmark(68, (1, 1))]}}, "0 to 67"),
        (lambda: {"pins": {0: [Pin.on_landmark(30, (np.nan, 1))]}}, "2 numbers"),
        (lambda: {"pins": {0: [Pin.on_landmark(30, (1e9, 1))]}}, "far outside"),
        (lambda: {"pins": {0: [Pin((0, 1, 10**6), (1, 0, 0), (1, 1))]}}, "vertices"),
        (lambda: {"likeness": 1.5}, "0 to 1"),
    ],
)
def test_bad_pins_are_refused(sample, options, reason):
    with pytest.raises(LifemaskError, match=reason):
        lifemask.reconstruct(sample, **options())


@pytest.mark.parametrize("pixels", [[(200, 150)] * 5, [(0, 0), (590, 0), (0, 390), (590, 390), (5, 5)]])
@pytest.mark.parametrize("picture", ["blank", "portrait"])
def test_absurd_pins_give_a_finite_head_or_a_clear_error(sample, picture, pixels):
    pins = [Pin.on_landmark(mark, pixel) for mark, pixel in zip(MARKS, pixels, strict=False)]
    try:
        head = lifemask.reconstruct(BLANK if picture == "blank" else sample, pins={0: pins}, texture_size=512)
    except LifemaskError as error:
        assert "pins" in str(error)
    else:
        assert np.isfinite(list(head.shape_keys.values())).all() and head.texture.any()
