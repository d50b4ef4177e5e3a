"""ICT-FaceKit, the scan-based model that calibration measures against and training draws heads from."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import vertex_areas
from lifemask.geometry.rigid import Similarity, similarity_motions
from lifemask.model.morphable import MorphableModel
from lifemask.model.readers.facekit import arkit_spelling, read_kit
from lifemask.model.readers.names import KIT_FOLDER, KIT_MESH
from lifemask.model.registration import Correspondence, Template, register

SKIN_VERTICES = 11248
ANCHORS = [36, 39, 42, 45, 30, 33, 48, 51, 54, 57, 8]
PROJECTION_NOISE = 0.0005


@dataclass(frozen=True)
class FaceKit:
    mean: FloatArray  # (V, 3) metres
    identity: FloatArray  # (100, V, 3) one standard deviation each
    expressions: dict[str, FloatArray]  # by ARKit name
    parts: dict[str, IntArray]  # triangles by material
    landmarks: IntArray  # (68,) vertices

    @property
    def skin(self) -> IntArray:
        return np.concatenate([self.parts["M_Face"], self.parts["M_BackHead"]])

    def shape(self, identity: FloatArray, expression: dict[str, float]) -> FloatArray:
        neutral = self.mean + np.tensordot(identity.astype(np.float32), self.identity, 1)
        return neutral + sum(weight * self.expressions[name] for name, weight in expression.items())


def load_facekit(folder: Path) -> FaceKit:
    kit = read_kit(folder / KIT_FOLDER / KIT_MESH, lambda _: None)
    parts = {
        name: np.array([(face[0][0], face[i][0], face[i + 1][0]) for face in faces for i in range(1, len(face) - 1)])
        for name, faces in kit.faces.items()
    }
    expressions = {arkit_spelling(name): offsets for name, offsets in kit.poses.items()}
    expressions["browInnerUp"] = expressions["browInnerUpLeft"] + expressions["browInnerUpRight"]
    return FaceKit(kit.mean, kit.identity, expressions, parts, kit.landmarks)


def register_facekit(template: Template, landmarks: list[int], kit: FaceKit) -> Correspondence:
    """Pairs a head with ICT-FaceKit's mean, less its shoulders and cavities. It has these of the 68 landmarks."""
    _, y, z = (kit.mean - kit.mean[kit.landmarks[8]]).T
    shared = (y > -0.062 - 0.36 * z) & (np.arange(len(y)) < SKIN_VERTICES)
    return register(template, kit.mean, kit.skin[shared[kit.skin].all(axis=1)], kit.mean[kit.landmarks[landmarks]])


class FaceKitProjection:
    """Finds the identity of our model that is nearest to an ICT-FaceKit head."""

    def __init__(self, model: MorphableModel, kit: FaceKit) -> None:
        template = Template(model.mean, model.exterior, model.landmarks[np.array(ANCHORS)], model.identity)
        pairing = register_facekit(template, ANCHORS, kit)
        areas = vertex_areas(model.mean, model.exterior)
        weights = np.sqrt(np.sqrt(areas / areas.mean()) * (0.06 + model.regions["face"])) / PROJECTION_NOISE
        self._used = np.flatnonzero((pairing.gaps < 0.002) & (weights > 0))
        self._twins, self._model, self._kit = pairing.on_target[self._used], model, kit
        rest, weights = model.mean[self._used], weights[self._used, None, None]
        design = weights * np.dstack([model.identity[self._used], similarity_motions(rest)[..., :6]])
        design = design.reshape(rest.size, -1)
        prior = np.diag(np.r_[np.ones(model.identity.shape[2]), np.zeros(6)])
        rotation = pairing.registration.placement.rotation
        shapes: FloatArray = rotation.T @ self._twins.on(np.dstack([*kit.identity, kit.mean]))
        shapes[..., -1] -= rest
        pulls = design.T @ (weights * shapes).reshape(rest.size, -1)
        self.matrix = np.linalg.solve(design.T @ design + prior, pulls)[:-6]  # affine: (K, 100 + 1)

    def __call__(self, identity: FloatArray) -> tuple[FloatArray, Similarity]:
        """Our identity, and the map from our head's space to that head's."""
        ours, goal = self.matrix @ np.append(identity, 1), self._twins.on(self._kit.shape(identity, {}))
        return ours, Similarity.between(self._model.shape(ours)[self._used], goal)
