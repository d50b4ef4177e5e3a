"""Another maker's model in Blender: the embedded head's skin and eyes, written as the Basel Face Model."""

import sys

import numpy as np
import pytest
from probes import gap, points


@pytest.fixture(scope="module")
def basel(installed, root, tmp_path_factory):
    sys.path.append(str(root / "tests/library"))
    from model_files import write_bfm_h5

    from lifemask.model.storage import embedded_model

    model, path = embedded_model(), tmp_path_factory.mktemp("model") / "SECRET.h5"
    used, triangles = np.unique(model.topology.triangles_of("skin", "eyes"), return_inverse=True)
    keys = [model.expression_names.index(name) for name in ("jawOpen", "mouthSmileLeft", "mouthSmileRight")]
    values = model.identity[..., :30], model.expressions[..., keys] / 2, model.colours, model.colours[..., None] / 9
    return write_bfm_h5(path, model.mean[used], triangles.reshape(-1, 3), *(one[used] for one in values)), len(used)


@pytest.fixture
def preferences(bpy, addon):
    yield addon.models.preferences()
    bpy.ops.lifemask.forget_model()


def test_a_head_is_refitted_with_its_own_model(bpy, addon, reconstruct, basel, sample):
    head = reconstruct(filepath=str(sample), model=str(basel[0]), texture="model", texture_size=512)
    keys = head.data.shape_keys.key_blocks
    own, before = points(keys["exp_000"].data) - points(keys[0].data), points(keys[0].data)
    bpy.ops.lifemask.refit(likeness=0.5)
    assert 0.001 < gap(points(keys[0].data), before) < 0.02
    assert gap(points(keys["exp_000"].data) - points(keys[0].data), own) < 1e-6
    addon.models._paths.clear()  # as after a restart
    with pytest.raises(RuntimeError, match="made with Basel"):
        bpy.ops.lifemask.refit()


def raised(head):
    return {key.name for key in head.data.shape_keys.key_blocks[1:] if key.value}


def test_a_chosen_model_gives_heads_with_both_families_of_keys(bpy, reconstruct, preferences, basel, sample):
    bpy.ops.lifemask.choose_model(filepath=str(basel[0]))
    assert "Basel" in preferences.model_name and "commercial" in preferences.model_terms
    head = reconstruct(filepath=str(sample), identity_keys=2, texture="model", texture_size=512)
    assert len(head.data.vertices) == basel[1] and not head.data.validate()
    assert {face.loop_total for face in head.data.polygons} == {3}
    keys = head.data.shape_keys.key_blocks
    assert keys.keys()[53:] == ["exp_000", "exp_001", "exp_002", "id_000", "id_001"]
    assert {(key.slider_min, key.slider_max) for key in keys[53:]} == {(-3, 3)} and not raised(head)
    assert "SECRET" not in head["lifemask_fit"]

    bpy.ops.lifemask.apply_expression()
    assert "mouthSmileLeft" in raised(head) and raised(head) <= set(keys.keys()[:53])
    bpy.ops.lifemask.apply_expression(family="MODEL")
    assert keys["exp_001"].value > 0.5 and raised(head) <= {"exp_000", "exp_001", "exp_002"}
    keys["id_000"].value = -1
    bpy.ops.lifemask.reset_expression()
    assert raised(head) == {"id_000"}

    ours = reconstruct(filepath=str(sample), model="", texture_size=512)
    assert len(ours.data.shape_keys.key_blocks) == 53
    with pytest.raises(RuntimeError, match="no expression keys of its own"):
        bpy.ops.lifemask.apply_expression(family="MODEL")


def test_a_bad_file_leaves_the_choice_as_it_was(bpy, preferences, basel, tmp_path):
    preferences.model = str(basel[0])
    (tmp_path / "cut.h5").write_bytes(basel[0].read_bytes()[:5000])
    with pytest.raises(RuntimeError, match=r"cut\.h5"):
        bpy.ops.lifemask.choose_model(filepath=str(tmp_path / "cut.h5"))
    assert preferences.model == str(basel[0])
