"""Loads calibration renders: each with its landmarks, and its true shape and camera in our head's terms."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

import lifemask
from lifemask.arrays import FloatArray
from lifemask.fitting.camera import Camera
from lifemask.model.morphable import MorphableModel
from lifemask.perception.landmarks import Landmarks
from lifemask.training.data.facekit import FaceKitProjection


@dataclass(frozen=True)
class Sample:
    path: Path
    landmarks: Landmarks
    identity: FloatArray
    expression: FloatArray
    camera: Camera


def load_samples(folder: Path, model: MorphableModel, projection: FaceKitProjection) -> Iterator[Sample]:
    for path in sorted(folder.glob("*[0-9].npz")):
        landmarks = cached_landmarks(path.with_suffix(".jpg"))
        if landmarks is None:
            continue
        label = np.load(path)
        camera = Camera(*(label[field.name] for field in fields(Camera)))
        weights = json.loads(str(label["expression"]))
        expression = np.array([weights.get(name, 0) for name in model.expression_names], float)
        expression *= ["eyeLook" not in name for name in model.expression_names]  # FaceKit's eyeballs stay still
        identity, placement = projection(label["identity"])
        rotation, origin = camera.rotation @ placement.rotation, camera.view(placement.translation)
        camera = replace(camera, rotation=rotation, translation=origin / placement.scale)
        yield Sample(path, landmarks, identity, expression, camera)


def cached_landmarks(picture: Path) -> Landmarks | None:
    cache = picture.with_suffix(".landmarks.npz")
    if not cache.exists():
        try:
            found = lifemask.reconstruct(picture, method="fast").views[0].observation.landmarks
        except lifemask.NoFaceError:
            found = None
        np.savez(cache, **(vars(found) if found else {}))
    stored = dict(np.load(cache))
    return Landmarks(**stored) if stored else None
