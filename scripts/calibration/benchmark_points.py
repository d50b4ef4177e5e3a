"""Places AFLW2000-3D's 68 points on our head, from the benchmark's first 200 pictures and no others."""

from pathlib import Path

import numpy as np

import lifemask
from calibration.noise import vertex_twins
from calibration.placement import place_landmarks, with_mirror_images
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel
from lifemask.perception.landmark_sets import CLASSIC_68

PICTURES = 200
MAX_YAW = 60
CROP_EXCESS = 0.146
LOST = 0.06  # of the face's size, at the nose and eyes
TWINS = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40, 54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1
]


def place_benchmark_points(model: MorphableModel, folder: Path) -> SurfacePoints:
    labels = np.load(folder / "labels.npz")
    observed, projected = [], []
    for name, truth, yaw, crop in zip(
        *(labels[key][:PICTURES] for key in ("names", "landmarks", "yaw", "crop")), strict=True
    ):
        if abs(yaw) > MAX_YAW:
            continue
        side = crop[2] - crop[0]
        box = crop + CROP_EXCESS * side * np.array([1, 1, -1, -1])
        picture = next(folder.glob(f"**/{Path(name).stem}.[jpw]*"))
        view = lifemask.reconstruct(picture, model=model, box=box).views[0]
        inner = view.observation.landmarks.points[CLASSIC_68[27:]]
        if np.linalg.norm(inner - truth[27:, :2], axis=1).mean() < LOST * side:
            observed.append(truth[:, :2] / side)
            projected.append(view.camera.project(view.vertices) / side)
    pictures = with_mirror_images(np.array(observed), np.array(projected), TWINS, vertex_twins(model))
    return place_landmarks(*pictures, model.exterior)
