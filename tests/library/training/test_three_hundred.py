"""300W-LP folders, written in the published layouts from our own head and the sample photo."""

import pickle

import numpy as np
import pytest
from scipy.io import savemat
from scipy.spatial.transform import Rotation

import lifemask
from lifemask.cli import main
from lifemask.geometry.rigid import Similarity
from lifemask.perception.framing import Y_UP
from lifemask.training.data.three_hundred import ThreeHundred


def write_folder(folder, head, portrait, crops):
    """Returns where the landmarks lie in its pictures."""
    model, view, configs = head.model, head.views[0], folder / "train.configs"
    configs.mkdir()
    vertices = model.landmarks.corners[np.arange(68), model.landmarks.weights.argmax(axis=1)]
    shapes = model.identity[..., :40].reshape(-1, 40)
    shapes, expressions = shapes / np.linalg.norm(shapes, axis=0), 1e6 * model.expressions[..., :10].reshape(-1, 10)
    coefficients = np.r_[np.linspace(-2e4, 2e4, 40), np.full(10, 0.1)]
    mean = 1e6 * (view.vertices - model.face_centre).reshape(-1, 1)
    arrays = {"u_shp": mean - 500, "u_exp": 0 * mean + 500, "w_shp_sim": shapes, "w_exp_sim": expressions}
    for name, values in (arrays | {"keypoints_sim": (3 * vertices[:, None] + np.arange(3)).ravel()}).items():
        np.save(configs / name, values)
    marks = (mean[:, 0] + np.hstack([shapes, expressions]) @ coefficients).reshape(-1, 3)[vertices]
    placed = Similarity.between(marks, view.observation.face.marks * Y_UP)
    shift = placed.translation + np.array([0.5, portrait.height + 0.5, 0])  # from 1, at the bottom left

    pictures = folder / ("train_aug_120x120" if crops else "AFW")
    pictures.mkdir()
    for name in ("AFW_1_0", "AFW_2_0"):
        portrait.save(pictures / f"{name}.jpg")
        pose = [*-Rotation.from_matrix(placed.rotation).as_euler("XYZ"), *shift, placed.scale]
        labels = {
            "Shape_Para": np.pad(coefficients[:40], (0, 159))[:, None],
            "Exp_Para": np.pad(coefficients[40:], (0, 19))[:, None],
        }
        savemat(pictures / f"{name}.mat", labels | {"Pose_Para": np.float32([pose])})
    row = np.r_[np.column_stack([placed.scale * placed.rotation, shift]).ravel(), coefficients]
    whitening = {"param_mean": row / 2, "param_std": row / 4}
    for name, value in (
        ("whitening", whitening),
        ("all_norm", np.full((1, 62), 2)),
        ("all_norm_val", np.full((1, 62), 2)),
    ):
        (configs / f"param_{name}.pkl").write_bytes(pickle.dumps(value, 3))
    for split in ("train", "val"):
        (configs / f"train_aug_120x120.list.{split}").write_text("AFW_1_0.jpg\n")
    return placed(marks)[:, :2]


@pytest.mark.parametrize("crops", [False, True])
def test_both_layouts_give_the_landmarks(head, portrait, tmp_path, crops):
    expected = write_folder(tmp_path, head, portrait, crops)
    for validation in (False, True):
        _, target = ThreeHundred(tmp_path).draw(np.random.default_rng(0), validation)
        assert target.marks[:, :2] == pytest.approx(expected, abs=0.01)


def test_a_pickle_cannot_run_code(head, portrait, tmp_path):
    write_folder(tmp_path, head, portrait, crops=True)
    (tmp_path / "train.configs/param_whitening.pkl").write_bytes(pickle.dumps(print))
    with pytest.raises(lifemask.LifemaskError, match=r"asks for builtins\.print"):
        ThreeHundred(tmp_path)


def test_a_regressor_for_that_model_works_in_reconstruct(head, portrait, sample, tmp_path):
    write_folder(tmp_path, head, portrait, crops=True)
    options = ["--start", "random", "--steps", "2", "--batch", "4", "--validation-size", "4"]
    assert main(["train", "regressor", str(tmp_path), "--300w-lp", str(tmp_path), *options]) == 0
    expected = head.views[0].landmarks
    box, networks = np.r_[expected.min(axis=0), expected.max(axis=0)], lifemask.load_networks(tmp_path / "run")
    found = lifemask.reconstruct(sample, method="fast", box=box, networks=networks).views[0].landmarks
    assert np.linalg.norm(found - expected, axis=1).mean() < 8
