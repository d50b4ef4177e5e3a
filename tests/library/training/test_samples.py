from dataclasses import replace

import numpy as np
import pytest

from lifemask.avatar.materials import encode_picture
from lifemask.cli import main
from lifemask.perception.classes import BOUNDARIES
from lifemask.perception.framing import Y_UP
from lifemask.training.data.canvas import look_up
from lifemask.training.data.pool import Pool
from lifemask.training.data.render import QUIRK
from lifemask.training.data.sample import OTHER, SCALP_HAIR, SKIN
from lifemask.training.data.skin import Skin
from lifemask.training.data.zones import zones
from lifemask.training.dense_task import DenseTask
from lifemask.training.space import MARKS, ModelSpace


def test_a_photos_materials_are_labelled(work):
    (photo,) = Pool.load(work, validation=False).groups[0]
    (x, y), brow = photo.marks[30, :2].astype(int), int(photo.marks[19, 1])
    assert photo.materials[[y, brow - 35, 3], [x, x, 3]].tolist() == [SKIN, SCALP_HAIR, OTHER]


def test_made_samples_carry_the_points_of_their_own_head_and_camera(work, model):
    _, turned, rendered = Pool.load(work, validation=False).groups
    assert rendered
    for sample in turned + rendered:
        camera = sample.camera(sample.picture)
        misses = model.dense.on(camera.project(model.shape(sample.identity, sample.expression))) - sample.points
        quirks = 5 * QUIRK * camera.pixels_per_metre(model.face_centre) * sample.exact[0]
        assert np.abs(misses).max() < 0.05 + quirks


def test_a_skin_loses_the_light_of_its_photo(work, model):
    (photo,) = Pool.load(work, validation=False).groups[0]
    left, right = photo.marks[[2, 14], 0]
    shade = np.interp(np.arange(len(photo.picture)), [left, right], [0.55, 1])[:, None]
    skin = Skin(replace(photo, jpeg=np.frombuffer(encode_picture(np.uint8(photo.picture * shade)), np.uint8)), model)
    cheeks = [(zones(model)["cheeks"] > 0.9) & (side * model.mean[:, 0] > 0.02) for side in (-1, 1)]
    lit, unlit = ([look_up(one, skin.pixels[cheek]).mean() for cheek in cheeks] for one in (skin.picture, skin.unlit))
    assert lit[0] < 0.85 * lit[1]
    assert abs(unlit[1] - unlit[0]) < (lit[1] - lit[0]) / 2


def test_synthesis_resumes_with_the_same_samples(work):
    kept, lost = sorted(work.glob("synthetic/*.npz"))[:2]
    written, points = kept.stat().st_mtime_ns, np.load(lost)["points"]
    lost.unlink()
    assert main(["train", "synthesize", str(work), "--rounds", "3"]) == 0
    assert kept.stat().st_mtime_ns == written
    assert np.load(lost)["points"] == pytest.approx(points, abs=1e-3)


def test_heatmaps_stay_under_their_points_when_cropped_and_mirrored(work):
    task, hits = DenseTask(work), []
    for seed in range(30):
        example = task.example(np.random.default_rng(seed), validation=True)
        for heatmap, chain in zip(example["heatmaps"][1:], list(BOUNDARIES.values())[1:], strict=False):
            columns, rows = (len(heatmap) * example["points"][chain]).astype(int).T
            hits += [heatmap[rows, columns].max() > 128] * bool(heatmap.any())
    assert np.mean(hits) > 0.99


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_62_parameters_reproduce_a_samples_landmarks(work, model, mirrored):
    reduced = ModelSpace(model)
    for sample in Pool.load(work, validation=False).groups[2]:
        target = reduced.target(sample.identity, sample.expression, sample.marks, mirrored)
        shape = reduced.space.mean[:MARKS] + reduced.space.basis[:MARKS] @ target.coefficients
        misses = (shape @ target.pose[:, :3].T + target.pose[:, 3] - target.marks) * Y_UP
        assert np.linalg.norm(misses[:, :2], axis=1).mean() < 0.03 * np.ptp(sample.marks[:, 1])
