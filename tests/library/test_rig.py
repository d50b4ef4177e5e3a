import subprocess
import sys

import numpy as np
import pytest

from lifemask.avatar.rig.anatomy import anatomy_of, key_of
from lifemask.avatar.rig.mixes import VISEMES, VRM_PRESETS
from lifemask.avatar.rig.skeleton import build_skeleton
from lifemask.avatar.shape_keys import adapt_keys
from lifemask.geometry.mesh import edges, unit
from lifemask.geometry.rigid import rotation_from_vector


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
    assert np.linalg.norm(misses[model.regions["face"] > 0.5], axis=1).mean() < 0.0015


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
