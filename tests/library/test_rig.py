import subprocess
import sys

import numpy as np
import pytest

from lifemask.avatar.rig.anatomy import anatomy_of, key_of
from lifemask.avatar.rig.lifelike import lifelike_keys
from lifemask.avatar.rig.light import light_mesh
from lifemask.avatar.rig.mixes import VISEMES, VRM_PRESETS
from lifemask.avatar.rig.skeleton import build_skeleton
from lifemask.avatar.shape_keys import adapt_keys, seat_parts
from lifemask.cli import main
from lifemask.evaluation.rig import EYE_WINDOWS, MEASURES, Inspector
from lifemask.fitting.correction import pliable
from lifemask.geometry.mesh import edges, half_edges, unit
from lifemask.geometry.rigid import rotation_from_vector
from lifemask.model.symmetry import twins


@pytest.fixture(scope="module")
def neutral(model):
    return model.shape(np.random.default_rng(1).normal(size=model.identity.shape[2]))


@pytest.fixture(scope="module")
def keys(model, neutral):
    return adapt_keys(model, neutral)


@pytest.fixture(scope="module")
def skeleton(model, neutral):
    return build_skeleton(model, neutral)


def turned(skeleton, vertices, bone, *radians):
    index = skeleton.names.index(bone)
    arms = vertices - skeleton.heads[index]
    return vertices + skeleton.weights[:, [index]] * (arms @ rotation_from_vector(np.array(radians)).T - arms)


def test_weights_suit_game_engines(model, skeleton):
    weights, parts, anatomy = skeleton.weights, model.topology.parts, anatomy_of(model)
    assert weights.min() >= 0
    assert weights.sum(axis=1) == pytest.approx(1)
    assert np.count_nonzero(weights, axis=1).max() <= 4
    rigid = (anatomy.neck_loop, anatomy.upper_teeth, np.r_[anatomy.lower_teeth, parts["tongue"]])
    for bone, vertices in enumerate((*rigid, *(eye.ball for eye in anatomy.eyes))):
        assert np.all(weights[vertices, bone] == 1)
    assert np.abs(np.subtract(*weights[edges(model.exterior)[0].T])).max() < 0.5


def test_the_jaw_bone_does_what_the_key_does(model, neutral, keys, skeleton):
    misses = turned(skeleton, neutral, "jaw", skeleton.jaw_angle, 0, 0) - neutral - key_of(model, "jawOpen", keys)
    assert np.abs(misses[model.topology.parts["teeth"]]).max() < 0.0005
    flesh = key_of(model, "jawOpen", lifelike_keys(model)) - key_of(model, "jawOpen")  # which no hinge can give
    face = model.regions["face"] > 0.5
    assert np.linalg.norm((misses + flesh)[face], axis=1).mean() < 0.0015
    assert np.linalg.norm(misses[face], axis=1).mean() < 0.003


@pytest.mark.parametrize(("index", "bone", "sign"), [(0, "eye.L", 1), (1, "eye.R", -1)])
def test_an_eye_turns_in_place_and_its_lids_follow(model, neutral, skeleton, index, bone, sign):
    eye, row = anatomy_of(model).eyes[index], skeleton.names.index(bone)
    assert sign * skeleton.heads[row, 0] > 0.02
    assert np.ptp(np.linalg.norm(neutral[eye.ball] - skeleton.heads[row], axis=1)) < 0.0001
    sight = unit(skeleton.tails[row] - skeleton.heads[row])
    assert sight[2] > 0.99
    assert unit(skeleton.eye_targets[index] - skeleton.heads[row]) == pytest.approx(sight)
    drop = (neutral - turned(skeleton, neutral, bone, 0.4, 0, 0))[:, 1]
    assert 0.3 < drop[eye.upper_lid].max() / drop[eye.iris].mean() < 0.8
    assert drop[eye.upper_lid[[0, -1]]].max() < 0.001


def test_mixes_name_real_keys(model):
    assert (len(VISEMES), len(VRM_PRESETS)) == (15, 18)
    for name, mix in (VISEMES | VRM_PRESETS).items():
        assert bool(mix) == (name not in ("viseme_sil", "neutral"))
        assert all(key in model.expression_names and 0 < weight <= 1 for key, weight in mix.items())


def test_looking_left_is_the_subjects_left(model, keys):
    offsets = sum(weight * key_of(model, name, keys) for name, weight in VRM_PRESETS["lookLeft"].items())
    assert all(offsets[eye.iris, 0].min() > 0.003 for eye in anatomy_of(model).eyes)


def test_mixes_load_without_numpy():
    code = "import sys, lifemask.avatar.rig.mixes; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("seed", [1011, 1012])  # with thin lips, and with bulging eyes
def test_adapting_mends_a_hard_head(model, seed):
    inspector, source = Inspector(model), pliable(model)
    neutral = source.shape(np.random.default_rng(seed).normal(size=source.identity.shape[2]))
    seated, limits = seat_parts(model, neutral), np.array(list(MEASURES.values())) / 1000
    assert np.array_equal(seated[model.exterior], neutral[model.exterior])
    assert max(inspector.faults(neutral, model.expressions)[:-1]) > 0.001
    assert np.all(inspector.faults(seated, adapt_keys(model, seated)) <= limits)


@pytest.mark.parametrize(
    ("seed", "name", "part"),
    [
        (277, "jawOpen", "teeth"),  # a stretched cheek over the gum's edge
        (338, "jawForward", "lining"),  # a deep corner under the chin
        (373, "eyeSquintLeft", "lining"),  # hollow lower lids
        (379, "eyeSquintRight", "eyes"),  # the light mesh's long edges over the ball
    ],
)
def test_nothing_crosses_the_skin_between_its_vertices(model, seed, name, part):
    source = pliable(model) if seed % 2 else model
    seated = seat_parts(model, source.shape(np.random.default_rng(seed).normal(size=source.identity.shape[2])))
    posed = seated + key_of(model, name, adapt_keys(model, seated))
    assert [Inspector(model, light).poke(posed, part) for light in (False, True)] == [0, 0]


def test_a_head_is_rigged_without_scipy():
    code = (
        "import sys, lifemask.avatar.head, lifemask.pipeline;"
        "from lifemask.avatar.shape_keys import adapt_keys, seat_parts;"
        "from lifemask.model.storage import embedded_model;"
        "model = embedded_model(); adapt_keys(model, seat_parts(model, model.mean)); sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_seating_hardly_touches_the_mean_head(model):
    assert np.abs(seat_parts(model, model.mean) - model.mean).max() < 0.002


def test_seating_draws_back_teeth_that_stand_out(model):
    inspector, neutral = Inspector(model), model.mean.copy()
    neutral[model.topology.parts["teeth"], 2] += 0.009
    assert inspector.poke(neutral, "teeth") > 0.001
    assert inspector.poke(seat_parts(model, neutral), "teeth") == 0


def test_the_inspector_measures_an_open_eye(model):
    upper, lower = (model.mean[model.lines[f"left_{lid}_lid"], 1] for lid in ("upper", "lower"))
    assert 0.85 < Inspector(model).slit(model.mean, EYE_WINDOWS[1]) / (upper.max() - lower.min()) <= 1


def test_gaze_keys_turn_the_ball_in_place(model, neutral, keys):
    for eye in anatomy_of(model).eyes:
        for way in ("Up", "Down", "In", "Out"):
            name = f"eyeLook{way}{eye.side}"
            key = key_of(model, name, keys)
            assert np.hstack(eye.sphere(neutral + key)) == pytest.approx(np.hstack(eye.sphere(neutral)), abs=1e-6)
            assert key[eye.iris, :2].mean(axis=0) == pytest.approx(
                key_of(model, name)[eye.iris, :2].mean(axis=0), abs=6e-4
            )


def test_a_smile_leaves_the_skull_and_the_teeth_alone(model, keys):
    parts = model.topology.parts
    still = np.r_[parts["eyes"], parts["teeth"], anatomy_of(model).neck_loop, np.flatnonzero(model.mean[:, 1] > 0.2)]
    assert np.abs(key_of(model, "mouthSmileLeft", keys)[still]).max() < 1e-5


def test_the_tongue_comes_out_over_the_lip(model, neutral, keys):
    tongue = (neutral + key_of(model, "tongueOut", keys))[model.topology.parts["tongue"]]
    _, height, front = neutral[anatomy_of(model).lips[1]].T
    assert tongue[tongue[:, 2] > front.max(), 1].min() > height.mean() - 0.0035


def test_the_light_mesh_is_whole_and_symmetric(model):
    light, kept = light_mesh(model)
    triangles = kept[light.triangles]
    assert 4900 < len(triangles) <= 5000
    assert all(np.isin(kept[light.parts[name]], part).all() for name, part in model.topology.parts.items())
    closed = triangles[~np.isin(triangles[:, 0], model.topology.parts["lashes"])]
    assert len(np.unique(half_edges(closed), axis=0)) == closed.size  # so no face is flipped or doubled
    pairs, faces = edges(closed)
    assert np.array_equal(np.unique(pairs[faces == 1]), anatomy_of(model).neck_loop)
    assert set(map(frozenset, closed.tolist())) == set(map(frozenset, twins(model)[closed].tolist()))


def test_the_light_mesh_covers_the_same_texture(model):
    def skin_areas(topology):
        a, b, c, d = topology.uvs[topology.quad_parts == 0].transpose(1, 0, 2)
        return np.linalg.det(np.stack([c - a, d - b], axis=1))

    light, full = skin_areas(light_mesh(model)[0]), skin_areas(model.topology)
    assert np.abs(light).sum() == pytest.approx(np.abs(full).sum(), rel=0.01)
    assert light.sum() == pytest.approx(full.sum(), rel=0.01)


def test_the_benchmark_needs_no_data(capsys):
    main(["evaluate", "rig", "--limit", "1"])
    rows = [line.split()[-len(MEASURES) :] for line in capsys.readouterr().out.splitlines() if line.startswith("light")]
    assert max(map(float, rows[0][:4])) <= 0.3
