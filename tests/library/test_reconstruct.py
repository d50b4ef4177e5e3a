from collections import defaultdict

import numpy as np
import pytest

import lifemask
from lifemask.avatar.texture.maps import Sighting
from lifemask.avatar.texture.projection import project_photo
from lifemask.evaluation import cg_heads
from lifemask.geometry.mesh import triangulate
from lifemask.geometry.rigid import Similarity
from lifemask.options import METHODS

# Model-labelled in the sample photo: the eyes' outer corners, the nose's tip, the mouth's corners and the chin.
SEEN = {36: (195, 101), 45: (256, 104), 30: (224, 127), 48: (202, 141), 54: (246, 143), 8: (221, 175)}


@pytest.mark.parametrize("method", METHODS)
def test_each_method_lands_on_the_face(sample, method):
    view = lifemask.reconstruct(sample, method=method).views[0]
    assert view.landmarks.shape == (68, 2)
    assert np.linalg.norm(view.landmarks[list(SEEN)] - list(SEEN.values()), axis=1).max() < 6
    assert all(0 <= weight <= 1 for weight in view.expression.values())


def test_a_smile_goes_into_the_keys(head):
    view = head.views[0]
    assert min(view.expression["mouthSmileLeft"], view.expression["mouthSmileRight"]) > 0.3
    posed = head.vertices + sum(weight * head.shape_keys[name] for name, weight in view.expression.items())
    misses = np.abs(view.camera.project(head.model.landmarks.on(posed)) - view.landmarks)
    assert misses[27:].max() < 0.45
    assert misses.max() < 0.8  # the solver's smile also moves brows and ears, and the keys' does not
    assert view.camera.project(head.model.landmarks.on(view.surface)) == pytest.approx(view.landmarks, abs=0.05)


def test_the_face_keeps_an_adults_size(head, model):
    face = model.regions["face"] > 0.5
    assert Similarity.between(model.mean[face], head.vertices[face]).scale == pytest.approx(1, abs=0.03)


def test_an_array_gives_what_its_file_gives(head, portrait):
    assert lifemask.reconstruct(np.array(portrait)).vertices == pytest.approx(head.vertices)


def test_a_rough_box_stands_in_for_detection(head, sample, face_gap):
    assert face_gap(lifemask.reconstruct(sample, box=(170, 75, 285, 185)), head) < 1


def test_several_photos_in_any_order_and_one_without_a_face(portrait):
    photo = np.array(portrait)
    photos = [photo, photo[:400, ::-1], np.zeros_like(photo)]
    one, other = lifemask.reconstruct(photos), lifemask.reconstruct(photos[::-1])
    assert [view.camera.image_size for view in one.views] == [(512, 512), (512, 400)]
    assert one.vertices == pytest.approx(other.vertices, abs=1e-5)
    assert one.warnings == ["No face was found in Picture 3. It was left out."]


def test_the_texture_shows_the_photo_where_the_face_is(head, portrait):
    view = head.views[0]
    middle = (head.model.regions["face"][head.triangles] > 0.9).all(axis=1)
    middle &= np.abs(head.vertices[head.triangles, 0]).max(axis=1) < 0.045
    x, y = view.camera.project(view.surface[head.triangles[middle]].mean(axis=1)).astype(int).T
    u, v = (triangulate(head.uvs)[middle].mean(axis=1) * len(head.texture)).astype(int).T
    photo, baked = np.array(portrait, int)[y, x], head.texture[::-1][v, u]
    plain = project_photo(head.model, Sighting(view.surface, view.camera, view.observation)).picture
    step = len(head.texture) // len(plain)
    assert np.median(np.abs(plain[::-1][v // step, u // step] - photo)) < 8
    lit = photo.sum(axis=1) > np.median(photo.sum(axis=1))  # elsewhere the bake lifts the shadows
    assert np.abs(np.median((baked - photo)[lit], axis=0)).max() < 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"photos": []}, "No photo"),
        ({"photos": np.zeros((9, 9))}, "uint8 array"),
        ({"photos": 7}, "a path or"),
        ({"method": "best"}, "Unknown method"),
        ({"face": -1}, "face's number"),
        ({"model": "bfm.h5"}, "load_model"),
        ({"box": (5, 5, 1, 1)}, "The box must"),
        ({"box": (900, 900, 990, 990)}, "The box must"),
        ({"box": (0, 0, np.nan, 50)}, "The box must"),
    ],
)
def test_a_wrong_argument_is_explained(sample, options, message):
    with pytest.raises(lifemask.LifemaskError, match=message):
        lifemask.reconstruct(**{"photos": sample} | options)


def test_the_benchmark_scores_a_fit_above_the_mean_head(data, model, tmp_path):
    (tmp_path / "head").symlink_to(data / "cg-heads/head00")
    lines = cg_heads.evaluate(tmp_path, lifemask.reconstruct, model).splitlines()
    medians = {line[:30].strip(): float(line[30:40]) for line in lines[1 : lines.index("")]}
    assert medians["registered to the scan"] < medians["five photos"] < medians["mean head"]


def test_an_expressionless_reading_fails_every_check():
    assert not any(cg_heads.judge_expressions(defaultdict(lambda: defaultdict(float))).values())
