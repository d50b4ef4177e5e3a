"""300W-LP, the paper's training set, in the part of the Basel Face Model that 3DDFA's `train.configs` holds."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat

from lifemask.arrays import ByteArray, FloatArray
from lifemask.errors import LifemaskError
from lifemask.geometry.rigid import rotation_from_vector
from lifemask.model.readers.flaws import reading
from lifemask.model.readers.pickles import unpickle
from lifemask.perception.photo import load_photo
from lifemask.training.space import EXPRESSION, MARKS, POSE, SHAPE, Space, Target

UNIT = 2e5  # micrometres
VERTEX_STRIDE = 100  # for the vertex loss
VALIDATION_EVERY = 25


class ThreeHundred:
    """Reads 3DDFA's crops in `train_aug_120x120/` if they are there, and else the original .jpg and .mat pairs."""

    def __init__(self, folder: Path) -> None:
        configs = folder / "train.configs"
        names = ("u_shp", "u_exp", "w_shp_sim", "w_exp_sim", "keypoints_sim")
        shape, expression, shapes, expressions, keypoints = (np.load(configs / f"{name}.npy") for name in names)
        rows = np.r_[keypoints[::3].astype(int) // 3, : len(shape) // 3 : VERTEX_STRIDE]
        mean = (shape + expression).reshape(-1, 3)[rows] / UNIT
        basis = np.hstack([shapes, expressions]).reshape(-1, 3, SHAPE + EXPRESSION)[rows] / UNIT
        # Raw coefficients reach a million, which half-precision weights could not hold.
        self._norms = np.linalg.norm(basis.reshape(-1, SHAPE + EXPRESSION), axis=0)
        self.space = Space("Basel Face Model 2009", mean, basis / self._norms)
        self._splits = _crops(folder, configs) if (folder / "train_aug_120x120").is_dir() else _originals(folder)
        if not all(self._splits):
            raise LifemaskError(f"{folder} holds too few 300W-LP pictures to train and validate on.")

    def draw(self, rng: np.random.Generator, validation: bool) -> tuple[ByteArray, Target]:
        path, parameters = self._splits[validation][rng.integers(len(self._splits[validation]))]
        picture = load_photo(path).pixels
        parameters = _read_annotation(path.with_suffix(".mat")) if parameters is None else parameters
        pose, coefficients = parameters[:POSE].reshape(3, 4) * [UNIT, UNIT, UNIT, 1], parameters[POSE:] * self._norms
        # Theirs count pixels from 1 at the bottom row; ours have their first centre at 0.5 from the top.
        pose[:, 3] = pose[0, 3] - 0.5, pose[1, 3] - len(picture) - 0.5, 0
        marks = (self.space.mean[:MARKS] + self.space.basis[:MARKS] @ coefficients) @ pose[:, :3].T + pose[:, 3]
        return picture, Target(pose, coefficients, marks)


Entries = list[tuple[Path, FloatArray | None]]


def _crops(folder: Path, configs: Path) -> list[Entries]:
    whitening, splits = _unpickled(configs / "param_whitening.pkl"), []
    for listing, labels in (("train", "param_all_norm"), ("val", "param_all_norm_val")):
        names = (configs / f"train_aug_120x120.list.{listing}").read_text("utf-8-sig").split()
        rows = _unpickled(configs / f"{labels}.pkl") * whitening["param_std"] + whitening["param_mean"]
        if len(names) != len(rows):
            raise LifemaskError(f"{labels}.pkl has {len(rows)} rows for {len(names)} pictures.")
        splits.append([(folder / "train_aug_120x120" / name, row) for name, row in zip(names, rows, strict=True)])
    return splits


def _originals(folder: Path) -> list[Entries]:
    """All turns of one photo, and their mirror images, stay on one side of the split."""
    pictures = sorted(folder.glob("*/*.jpg"))
    sources = np.unique([path.stem.rpartition("_")[0] for path in pictures], return_inverse=True)[1]
    held = sources % VALIDATION_EVERY == 0
    return [[(path, None) for path, one in zip(pictures, held, strict=True) if one == side] for side in (False, True)]


def _read_annotation(path: Path) -> FloatArray:
    labels = loadmat(path)
    *angles, x, y, z, scale = labels["Pose_Para"].ravel().astype(float)
    pitch, yaw, roll = map(rotation_from_vector, -np.diag(angles))
    pose = np.column_stack([scale * pitch @ yaw @ roll, [x, y, z]])
    return np.r_[pose.ravel(), labels["Shape_Para"].ravel()[:SHAPE], labels["Exp_Para"].ravel()[:EXPRESSION]]


def _unpickled(path: Path) -> Any:
    with reading(path, "It belongs in 3DDFA's train.configs."):
        return unpickle(path)
