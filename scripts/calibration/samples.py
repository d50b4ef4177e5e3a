"""Loads calibration renders: each with its landmarks, and its true shape and camera in our head's terms."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from calibration.ict import FaceKit, register_facekit
from head.assembly import Assembly
from head.identity import importance
from lifemask.arrays import FloatArray
from lifemask.fitting.camera import Camera
from lifemask.geometry.rigid import Similarity, similarity_motions
from lifemask.model.morphable import MorphableModel
from lifemask.perception.faces import find_faces
from lifemask.perception.landmarks import Landmarks, settle_landmarks
from lifemask.perception.photo import load_photo

PROJECTION_NOISE = 0.0005


@dataclass(frozen=True)
class Sample:
    path: Path
    landmarks: Landmarks
    identity: FloatArray
    expression: FloatArray
    camera: Camera


class FaceKitProjection:
    """Finds the identity of our model that is nearest to an ICT-FaceKit head."""

    def __init__(self, head: Assembly, model: MorphableModel, kit: FaceKit) -> None:
        pairing = register_facekit(head, model.mean, model.identity, kit)
        weights = np.sqrt(importance(head)) / PROJECTION_NOISE
        self._used = np.flatnonzero((pairing.gaps[: len(weights)] < 0.002) & (weights > 0))
        self._twins, self._weights = pairing.on_target[self._used], weights[self._used, None]
        self._model, self._kit = model, kit
        self._rotation = pairing.registration.placement.rotation
        rest = model.mean[self._used]
        design = self._weights[..., None] * np.dstack([model.identity[self._used], similarity_motions(rest)[..., :6]])
        design = design.reshape(rest.size, -1)
        prior = np.diag(np.r_[np.ones(model.identity.shape[2]), np.zeros(6)])
        self._solve = np.linalg.solve(design.T @ design + prior, design.T)

    def __call__(self, identity: FloatArray) -> tuple[FloatArray, Similarity]:
        """Our identity, and the map from our head's space to that head's."""
        goal = self._twins.on(self._kit.shape(identity, {}))
        offsets = goal @ self._rotation - self._model.mean[self._used]
        ours = (self._solve @ (self._weights * offsets).ravel())[:-6]
        return ours, Similarity.between(self._model.shape(ours)[self._used], goal)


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
        photo = load_photo(picture)
        faces = find_faces(photo)
        np.savez(cache, **(vars(settle_landmarks(photo, faces[0])) if faces else {}))
    stored = dict(np.load(cache))
    return Landmarks(**stored) if stored else None
