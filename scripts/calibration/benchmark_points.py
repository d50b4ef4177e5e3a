"""Places AFLW2000-3D's 68 points on our head, from the benchmark's first 200 pictures and no others."""

from itertools import islice
from pathlib import Path

import numpy as np

import lifemask
from calibration.placement import place_landmarks, with_mirror_images
from lifemask.evaluation.aflw import PLACING, pictures
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel
from lifemask.model.symmetry import twins

LOST = 0.07  # of the face's size


def place_benchmark_points(model: MorphableModel, folder: Path) -> SurfacePoints:
    """Refines the model's present placement."""
    observed, projected = [], []
    for picture in islice(pictures(folder), PLACING):
        view = lifemask.reconstruct(picture.path, model=model, box=picture.box).views[0]
        if np.linalg.norm(view.landmarks - picture.landmarks, axis=1).mean() < LOST * picture.size:
            observed.append(picture.landmarks / picture.size)
            projected.append(view.camera.project(view.surface) / picture.size)
    doubled = with_mirror_images(np.array(observed), np.array(projected), twins(model, model.landmarks), twins(model))
    return place_landmarks(*doubled, model.exterior)
