"""Models written from a known head, loaded as a user would, and compared with that head."""

import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import model_files as write
import numpy as np
import pytest
import trimesh
from foreign_heads import scanned, shuffled, tallest_gap

import lifemask
from lifemask.cli import main
from lifemask.geometry.rigid import Similarity, rotation_from_vector
from lifemask.geometry.surface import SurfacePoints
from lifemask.model import loading
from lifemask.model.morphable import MorphableModel
from lifemask.model.storage import save_model

SHIFT, NOD = np.array([0.001, -0.12, -0.03]), rotation_from_vector(np.array([0.1, 0, 0]))
MODES = 80
OWN_KEYS = ("jawOpen", "mouthSmileLeft", "mouthSmileRight", "eyeBlinkLeft", "eyeBlinkRight", "browInnerUp")


@dataclass
class Case:
    known: MorphableModel  # in the file's coordinates
    points: SurfacePoints  # the file's vertices on it
    triangles: np.ndarray
    path: Path
    model: MorphableModel
    steps: list

    def key(self, name):
        return self.model.expressions[:, :, self.model.expression_names.index(name)]


def written(model, folder, seed, choose):
    mean = model.shape(0.6 * np.random.default_rng(seed).normal(size=model.identity.shape[2]))
    points, triangles = choose(mean)
    turned = {name: NOD.astype("f") @ getattr(model, name) for name in ("identity", "expressions")}
    known = replace(model, mean=mean @ NOD.T + SHIFT, **turned)
    keys = known.expressions[:, :, [model.expression_names.index(name) for name in OWN_KEYS]] / 2
    tints = 0.08 * model.regions["exterior"][:, None, None] * np.array([[1, 1], [1, 0], [1, -1]])
    values = known.identity[..., :MODES], keys, model.colours, tints
    path = write.write_bfm_h5(folder / "model.h5", points.on(known.mean), triangles, *map(points.on, values))
    steps = []
    return Case(known, points, triangles, path, lifemask.load_model(path, lambda *step: steps.append(step)), steps)


@pytest.fixture(scope="module")
def mask(model, tmp_path_factory):
    """Like the Basel Face Model: no ears, neck or eyeballs, and no slit between the lips."""
    solid, axis = model.topology.triangles_of("skin", "eyes"), model.face_centre - [0, -0.002, 0.09]
    return written(model, tmp_path_factory.mktemp("mask"), 1, lambda mean: scanned(mean, solid, axis, 0.001))


@pytest.fixture(scope="module")
def whole(model, tmp_path_factory):
    """Like GNM Head, but with nothing to say which piece is which."""
    used, triangles = shuffled(model.topology.triangles_of("skin", "eyes", "teeth", "tongue"))
    points = SurfacePoints(used[:, None], np.ones((len(used), 1)))
    return written(model, tmp_path_factory.mktemp("whole"), 2, lambda mean: (points, triangles))


@pytest.fixture(params=["mask", "whole"])
def case(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def fitted(mask, sample):
    return lifemask.reconstruct(sample, model=mask.model, identity_keys=3, texture="model", texture_size=512)


def test_keeps_its_vertices_triangles_and_size(case):
    assert case.model.mean + case.model.own.origin == pytest.approx(case.points.on(case.known.mean), abs=1e-6)
    assert np.array_equal(case.model.topology.triangles, case.triangles)
    assert np.linalg.norm(case.model.own.origin - SHIFT) < 0.02


def test_dense_points_land_where_they_belong(case):
    found = case.model.dense.on(case.model.mean) + case.model.own.origin
    misses = np.linalg.norm(found - case.known.dense.on(case.known.mean), axis=1)
    assert np.median(misses[case.known.dense.on(case.known.regions["face"]) > 0.9]) < 0.001


def test_loose_pieces_are_recognised(whole):
    for part in ("skin", "eyes", "teeth", "tongue"):
        assert set(whole.points.corners[whole.model.topology.parts[part], 0]) == set(whole.known.topology.parts[part])


def test_transferred_keys_are_the_known_heads(case):
    true = case.points.on(case.known.expressions)
    skin = case.points.on(case.known.regions["exterior"]) > 0.99
    errors, sizes = (np.linalg.norm(keys[skin], axis=1).sum(axis=0) for keys in (case.model.expressions - true, true))
    assert np.all(errors < 0.4 * sizes + 0.01)
    assert np.median(errors / (sizes + 1e-9)) < 0.2


def test_the_lower_teeth_alone_follow_the_jaw(whole):
    teeth = whole.model.topology.parts["teeth"]
    true = whole.points.on(whole.known.expressions[:, :, whole.known.expression_names.index("jawOpen")])
    assert whole.key("jawOpen")[teeth] == pytest.approx(true[teeth], abs=0.003)


def test_a_fitted_head_blinks_and_parts_its_lips(case, sample):
    head = lifemask.reconstruct(sample, model=case.model)
    marks, skin = case.model.landmarks.on(head.vertices), case.model.topology.triangles_of("skin")
    for side, eye in (("Right", marks[36:42]), ("Left", marks[42:48])):
        assert tallest_gap(head.vertices, skin, eye) > 0.005
        assert tallest_gap(head.vertices + head.shape_keys[f"eyeBlink{side}"], skin, eye) < 0.0005
    true_drop = case.points.on(case.known.expressions[:, 1, case.known.expression_names.index("jawOpen")])
    lips = (case.points.on(case.known.regions["lips"]) > 0.5) & (np.abs(head.vertices[:, 0]) < 0.015)
    drop, upper, lower = head.shape_keys["jawOpen"][:, 1], lips & (true_drop > -0.003), lips & (true_drop < -0.02)
    heights = case.model.mean[:, 1]
    # Where the lips are one surface, the row of vertices in their crease may go with either.
    for lip, other, right in (
        (upper, lips & (true_drop < -0.015), drop > -0.008),
        (lower, lips & (true_drop > -0.015), drop < -0.015),
    ):
        beside = np.abs(case.model.mean[lip, :1] - case.model.mean[other, 0]) < 0.001
        in_crease = (beside & (np.abs(heights[lip, None] - heights[other]) < 0.0015)).any(axis=1)
        assert np.all(right[lip] | in_crease) and right[lip].mean() > 0.9


@pytest.mark.parametrize("method", ["edges", "landmarks", "fast"])
def test_gives_the_face_that_the_known_head_gives(case, sample, method):
    known = replace(case.known, name="known", identity=case.known.identity[..., :MODES].copy())
    ours, theirs = (lifemask.reconstruct(sample, model=model, method=method) for model in (known, case.model))
    assert np.linalg.norm(ours.views[0].landmarks - theirs.views[0].landmarks, axis=1)[17:].mean() < 1
    face, expected = case.points.on(case.known.regions["face"]) > 0.9, case.points.on(ours.vertices)

    def miss(vertices):
        placed = Similarity.between(vertices[face], expected[face])(vertices[face])
        return np.linalg.norm(placed - expected[face], axis=1).mean()

    assert miss(theirs.vertices) < 0.5 * miss(case.model.mean)


def test_the_saved_coefficients_are_the_models_own(mask, fitted, tmp_path):
    fitted.save(tmp_path / "me.json")
    fit, known = json.loads((tmp_path / "me.json").read_text()), mask.known
    theirs = mask.points.on(known.mean + known.identity[..., :MODES] @ fit["identity"]) - fit["origin"]
    assert theirs + fitted.correction.at(mask.model.mean) == pytest.approx(fitted.vertices, abs=1e-5)
    assert fit["views"][0]["model_expression"] == fitted.views[0].model_expression
    assert fit["colour"] == pytest.approx(fitted.colour)
    assert "Basel" in fit["model"] and "commercial" in fit["terms"]


def test_own_keys_follow_the_arkit_ones_and_show_the_smile(model, mask, fitted):
    own = [f"exp_{index:03}" for index in range(len(OWN_KEYS))]
    assert list(fitted.shape_keys) == [*model.expression_names, *own, "id_000", "id_001", "id_002"]
    assert [fitted.key_ranges[name] for name in ("jawOpen", "exp_000", "id_002")] == [(0, 1), (-3, 3), (-3, 3)]
    assert fitted.shape_keys["id_001"] == pytest.approx(mask.points.on(mask.known.identity[..., 1]), abs=1e-6)
    view = fitted.views[0]
    assert list(view.expression) == list(model.expression_names)
    posed = fitted.vertices + sum(weight * fitted.shape_keys[name] for name, weight in view.model_expression.items())
    assert np.linalg.norm(posed - view.surface) < 0.6 * np.linalg.norm(fitted.vertices - view.surface)


def test_own_colours_follow_the_photo(mask, fitted, portrait):
    dark = lifemask.reconstruct((0.6 * np.array(portrait)).astype("u1"), model=mask.model, texture="model")
    assert dark.colour[0] < fitted.colour[0] - 1.5
    cheek = np.linalg.norm(
        fitted.vertices[fitted.quads[:, 0]] - mask.model.face_centre - [0.04, 0, -0.02], axis=1
    ).argmin()
    (u, v), vertex = fitted.uvs[cheek, 0], fitted.quads[cheek, 0]
    expected = mask.model.colours[vertex] + mask.model.own.colour_basis[vertex] @ fitted.colour
    assert fitted.texture[int(512 * (1 - v)), int(512 * u)] == pytest.approx(255 * expected, abs=3)


def test_uvs_show_the_same_skin_as_on_the_embedded_head(model, whole):
    originals, uvs, _ = model.topology.unwelded
    true = np.zeros((len(model.mean), 2))
    true[originals] = uvs
    corners = whole.points.corners[whole.model.topology.quads, 0]
    misses = np.linalg.norm(whole.model.topology.uvs - true[corners], axis=2)
    assert np.median(misses[model.regions["face"][corners] > 0.9]) < 0.004
    assert np.ptp(whole.model.topology.uvs, axis=1).max() < 0.25  # no face lies across a seam


@pytest.mark.parametrize("suffix", [".glb", ".obj", ".ply"])
def test_exports_hold_the_models_triangles(mask, fitted, tmp_path, suffix):
    fitted.save(tmp_path / f"me{suffix}")
    mesh = trimesh.load(tmp_path / f"me{suffix}", force="mesh", process=False)
    assert len(mesh.faces) == len(mask.triangles)
    assert mesh.area == pytest.approx(trimesh.Trimesh(fitted.vertices, mask.triangles).area, rel=1e-3)


def test_the_command_takes_a_model(mask, sample, tmp_path):
    assert main(["reconstruct", str(sample), "--model", str(mask.path), "-o", str(tmp_path / "me.json")]) == 0
    assert len(json.loads((tmp_path / "me.json").read_text())["identity"]) == MODES


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"texture": "model"}, "no colour basis"),
        ({"texture": "paint"}, "Unknown texture"),
        ({"identity_keys": 221}, "from 0 to 220"),
        ({"texture_size": 100}, "from 512 to 4096"),
    ],
)
def test_a_finish_that_cannot_be_had_is_refused(sample, options, message):
    with pytest.raises(lifemask.LifemaskError, match=message):
        lifemask.reconstruct(sample, **options)


@pytest.mark.parametrize("spoil", [lambda mean: mean[:, [0, 2, 1]] * [1, -1, 1], lambda mean: 0.3 * mean])
def test_what_is_not_an_upright_face_of_real_size_is_refused(mask, tmp_path, spoil):
    path = write.write_bfm_h5(tmp_path / "odd.h5", spoil(mask.model.mean), mask.triangles, mask.model.identity[..., :2])
    with pytest.raises(lifemask.ModelError, match=r"odd\.h5: its mean shape is not a face"):
        lifemask.load_model(path)


def test_a_mean_with_parted_lips_is_shut_by_its_own_expressions(whole, tmp_path):
    jaw, mean = whole.model.own.expressions[:, :, 0], whole.model.mean
    values = whole.model.identity[..., :5], whole.model.own.expressions
    path = write.write_bfm_h5(tmp_path / "a.h5", mean + 0.3 * jaw, whole.triangles, *values, expression_mean=0.3 * jaw)
    model = lifemask.load_model(path)
    assert model.own.rest[0] == pytest.approx(-0.3, abs=0.08)
    assert model.mean + model.own.origin == pytest.approx(mean + 0.3 * jaw + values[1] @ model.own.rest, abs=1e-5)
    assert not whole.model.own.rest.any()


def test_a_file_of_ours_with_another_mesh_stays_as_it_is(whole, sample, tmp_path):
    names = ("wave", *whole.model.expression_names[1:])
    stored = replace(
        whole.model, own=None, stand_in=None, expression_names=names, identity=whole.model.identity[..., :9]
    )
    save_model(stored, tmp_path / "mine.npz")
    head = lifemask.reconstruct(sample, model=lifemask.load_model(tmp_path / "mine.npz"), method="landmarks")
    assert head.vertices == pytest.approx(stored.shape(head.identity), abs=2e-5)
    assert head.shape_keys["exp_wave"] == pytest.approx(stored.expressions[:, :, 0], abs=2e-6)
    assert head.shape_keys["jawOpen"] == pytest.approx(whole.key("jawOpen"), abs=2e-6)
    assert np.array_equal(head.model_uvs, stored.topology.uvs)


def test_icts_own_keys_and_uvs_are_kept(data, sample):
    from lifemask.training.data.facekit import load_facekit

    model, kit = (load(data.parent / "models/ict-facekit") for load in (lifemask.load_model, load_facekit))
    assert model.expressions[:, :, model.expression_names.index("jawOpen")] == pytest.approx(kit.expressions["jawOpen"])
    misses = np.linalg.norm(model.landmarks.on(model.mean) + model.own.origin - kit.mean[kit.landmarks], axis=1)
    assert misses[27:].mean() < 0.003
    head = lifemask.reconstruct(sample, model=model)
    assert set(head.parts) == {"skin", "eyes", "teeth", "gums", "tongue", "clear"}
    assert head.views[0].model_expression["exp_mouthSmile_L"] > 0.3
    eye = head.parts["eyes"][head.vertices[head.parts["eyes"], 0] > 0]
    assert head.shape_keys["eyeLookOutLeft"][eye[head.vertices[eye, 2].argmax()], 0] > 0.003
    assert model.own.uvs.shape == head.uvs.shape


class TestCache:
    @pytest.fixture
    def pairings(self, mask, cache, tmp_path, monkeypatch):
        """Counts them, in a copy of the cache, as if in a new process."""
        monkeypatch.setenv("LIFEMASK_CACHE", str(shutil.copytree(cache, tmp_path / "cache")))
        monkeypatch.setattr(loading, "_in_use", type("Forgetful", (dict,), {"get": lambda *_: None})())
        calls = []
        monkeypatch.setattr("lifemask.model.pairing.adopt.adopt", lambda *_: calls.append(1) or mask.model)
        return calls

    def test_the_first_load_tells_its_progress(self, mask):
        shares = [share for share, _ in mask.steps]
        assert shares == sorted(shares) and len({step for _, step in mask.steps}) > 2

    def test_a_copy_of_the_file_is_not_paired_again(self, mask, pairings, tmp_path):
        again = lifemask.load_model(shutil.copy(mask.path, tmp_path / "copy é.h5"))
        assert not pairings
        assert np.array_equal(again.expressions, mask.model.expressions)

    def test_a_changed_file_or_a_new_version_is(self, mask, pairings, tmp_path, monkeypatch):
        lifemask.load_model(path := shutil.copy(mask.path, tmp_path))
        write.write_bfm_h5(path, mask.model.mean, mask.triangles, mask.model.identity[..., :2])
        lifemask.load_model(path)
        monkeypatch.setattr("lifemask.model.cache.VERSION", 0)
        lifemask.load_model(path)
        assert len(pairings) == 2

    def test_a_damaged_entry_is_made_again_once(self, mask, pairings, tmp_path):
        for file in tmp_path.glob("cache/models/*/8.npy"):
            file.write_bytes(file.read_bytes()[:500])
        assert [len(lifemask.load_model(mask.path).mean) for _ in range(2)] == [len(mask.model.mean)] * 2
        assert len(pairings) == 1

    def test_works_where_nothing_can_be_written(self, mask, pairings, monkeypatch):
        monkeypatch.setenv("LIFEMASK_CACHE", str(mask.path))
        assert lifemask.load_model(mask.path) is mask.model
