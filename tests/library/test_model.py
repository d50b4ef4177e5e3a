import numpy as np
import pytest

import lifemask
from lifemask.avatar.shape_keys import adapt_keys
from lifemask.evaluation.scan_error import NOW_LANDMARKS, Scan, scan_error
from lifemask.fitting.camera import Camera
from lifemask.geometry.mesh import area_normals, dot, edges
from lifemask.geometry.raster import rasterize
from lifemask.geometry.rigid import Similarity, rotation_from_vector
from lifemask.model.registration import Template, register
from lifemask.model.storage import save_model
from lifemask.resources import ASSETS

SIDED = (
    "eyeBlink eyeLookDown eyeLookIn eyeLookOut eyeLookUp eyeSquint eyeWide mouthSmile mouthFrown mouthDimple "
    "mouthStretch mouthPress mouthLowerDown mouthUpperUp browDown browOuterUp cheekSquint noseSneer"
)
CENTRAL = (
    "jawForward jawLeft jawRight jawOpen mouthClose mouthFunnel mouthPucker mouthLeft mouthRight mouthRollLower "
    "mouthRollUpper mouthShrugLower mouthShrugUpper browInnerUp cheekPuff tongueOut"
)
MOVE = Similarity(rotation_from_vector(np.array([0.3, -0.9, 0.2])), np.array([0.5, -1, 2]), 1)


def random_head(model, seed):
    return model.shape(np.random.default_rng(seed).normal(size=model.identity.shape[2]))


def seen_from(model, vertices, yaw=0):
    """The part at each covered pixel of a close view of the face, and whether its back shows there."""
    camera = Camera.orbiting(model.face_centre, yaw, 0, 1, 0.13, 400)
    raster = rasterize(camera.project(vertices), model.topology.triangles, (400, 400), camera.depths(vertices))
    corners, names = raster.points.corners, np.empty(len(vertices), object)
    for name, members in model.topology.parts.items():
        names[members] = name
    return names[corners[:, 0]], dot(area_normals(vertices, corners), camera.position - vertices[corners[:, 0]]) < 0


def posed(model, seed, **weights):
    neutral = random_head(model, seed)
    return neutral + adapt_keys(model, neutral) @ [weights.get(name, 0) for name in model.expression_names]


def test_keys_are_arkits_and_all_move_something(head):
    assert set(head.shape_keys) == {*CENTRAL.split(), *(n + side for n in SIDED.split() for side in ("Left", "Right"))}
    assert all(np.abs(offsets).max() > 0.0005 for offsets in head.shape_keys.values())


@pytest.mark.parametrize("name", SIDED.split())
def test_left_is_the_subjects_own(head, name):
    for side, sign in (("Left", 1), ("Right", -1)):
        assert sign * np.average(head.vertices[:, 0], weights=np.sum(head.shape_keys[name + side] ** 2, axis=1)) > 0.004


def test_head_has_real_size_and_faces_forward(model):
    marks = model.landmarks.on(model.mean)
    assert 0.056 < marks[42:48, 0].mean() - marks[36:42, 0].mean() < 0.068
    assert marks[30, 2] == pytest.approx(model.mean[:, 2].max(), abs=0.005)
    assert 0 < marks[8, 1] < marks[30, 1] < marks[27, 1] < 0.2


def test_skin_is_open_only_at_one_neck_loop(model):
    pairs, faces = edges(model.topology.quads[model.topology.quad_parts == 0])
    rim = pairs[faces == 1]
    assert faces.max() == 2
    assert set(np.bincount(rim.ravel())) <= {0, 2}
    assert model.mean[rim, 1].max() < 0.01


@pytest.mark.parametrize("seed", range(6))
def test_a_blink_hides_the_eyes(model, seed):
    opened, closed = (
        np.sum(seen_from(model, posed(model, seed, eyeBlinkLeft=shut, eyeBlinkRight=shut))[0] == "eyes")
        for shut in (0, 1)
    )
    assert opened > 1000
    assert closed < 0.01 * opened


@pytest.mark.parametrize("seed", range(6))
def test_an_open_mouth_shows_teeth_and_tongue_but_no_hole(model, seed):
    parts, backs = seen_from(model, posed(model, seed, jawOpen=1), yaw=10 * seed - 25)
    assert {"teeth", "tongue"} <= set(parts)
    assert np.sum(backs & (parts != "lashes")) < 40
    assert np.isin(seen_from(model, posed(model, seed))[0], ["teeth", "tongue"]).sum() < 40


def test_registration_finds_each_vertex_on_a_moved_and_shuffled_head(model):
    target = MOVE(random_head(model, 3))
    order = np.random.default_rng(0).permutation(len(target))
    template = Template(model.mean, model.exterior, model.landmarks[NOW_LANDMARKS], model.identity)
    found = register(template, target[order], order.argsort()[model.exterior], template.landmarks.on(target))
    misses = np.linalg.norm(found.on_target.on(target[order]) - target, axis=1)
    assert np.median(misses[model.regions["face"] > 0.5]) < 0.0007


def test_scan_error_ignores_placement_but_not_shape(model):
    true = random_head(model, 4)
    scan = Scan(MOVE(true[model.regions["face"] > 0.9]), MOVE(model.landmarks[NOW_LANDMARKS].on(true)))
    assert scan_error(scan, model, 1.2 * true).max() < 0.01
    assert np.median(scan_error(scan, model, model.mean)) > 0.4


def test_a_saved_model_gives_the_same_head(model, head, sample, tmp_path):
    save_model(model, tmp_path / "mine.npz")
    again = lifemask.reconstruct(sample, model=lifemask.load_model(tmp_path / "mine.npz"))
    assert again.vertices == pytest.approx(head.vertices, abs=1e-6)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.write_text("hello"), "cut off, damaged"),
        (lambda path: path.write_bytes((ASSETS / "head.npz").read_bytes()[:99999]), "cut off, damaged"),
        (lambda path: np.savez(path, other=1), "it has no"),
        (lambda path: np.savez(path, lifemask_model=np.array([print], object)), "not a whole model"),
        (lambda path: np.savez(path, lifemask_model=99), "newer Lifemask"),
    ],
)
def test_a_bad_model_file_is_named(tmp_path, write, message):
    write(tmp_path / "bad.npz")
    with pytest.raises(lifemask.ModelError, match=message):
        lifemask.load_model(tmp_path / "bad.npz")
