"""The camera as the solver varies it, and its first estimate (Ding and Mok 2024, eq. 4-6)."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.camera import Y_DOWN, Camera
from lifemask.geometry.rigid import Similarity, rotation_from_vector, similarity_motions
from lifemask.perception.framing import Y_UP
from lifemask.perception.lens import Lens
from lifemask.perception.observation import Observation

POSE_PARAMETERS = 7  # turn (3), shift (2), logarithm of scale, nearness
LOG_SCALE, NEARNESS = 5, 6
# One over the camera's distance in metres. Perspective grows in step with it, so it solves better than focal length.
USUAL_NEARNESS, NEARNESS_SPREAD = 0.8, 0.6
NEARNESS_RANGE = 0.05, 7.0


@dataclass(frozen=True)
class Pose:
    """pixel = principal_point + scale * (x, -y) / (1 - nearness * z); (x, y, z) = rotation (point - pivot) + shift."""

    rotation: FloatArray  # (3, 3)
    shift: FloatArray  # (2,) metres
    scale: float  # pixels per metre at the pivot
    nearness: float
    pivot: FloatArray  # (3,) the middle of the face
    principal_point: FloatArray
    image_size: tuple[int, int]
    lens: Lens | None

    @property
    def camera(self) -> Camera:
        translation = np.append(self.shift, -1 / self.nearness) - self.rotation @ self.pivot
        return Camera(self.rotation, translation, self.scale / self.nearness, self.principal_point, self.image_size)

    def linearize(self, points: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """(P, 2) pixels, with their derivatives by the points (P, 2, 3) and by the pose (P, 2, 7)."""
        turned = (points - self.pivot) @ self.rotation.T
        closeness = 1 / (1 - self.nearness * turned[:, 2:])
        offsets = self.scale * closeness * Y_DOWN * (turned[:, :2] + self.shift)
        by_turned = np.dstack(
            [self.scale * closeness[..., None] * np.diag(Y_DOWN), offsets * closeness * self.nearness]
        )
        by_pose = np.dstack(
            [by_turned @ similarity_motions(turned)[..., :5], offsets, offsets * closeness * turned[:, 2:]]
        )
        return self.principal_point + offsets, by_turned @ self.rotation, by_pose

    def prior(self) -> tuple[float, FloatArray]:
        """One residual and its derivative by the pose: for the stated lens, or else for a usual distance."""
        slope = np.zeros(POSE_PARAMETERS)
        if self.lens is None:
            slope[NEARNESS] = 1 / NEARNESS_SPREAD
            return (self.nearness - USUAL_NEARNESS) / NEARNESS_SPREAD, slope
        slope[[LOG_SCALE, NEARNESS]] = np.array([1, -1 / self.nearness]) / self.lens.spread
        return np.log(self.scale / self.nearness / self.lens.focal_length) / self.lens.spread, slope

    def stepped(self, step: FloatArray) -> "Pose":
        return replace(
            self,
            rotation=rotation_from_vector(step[:3]) @ self.rotation,
            shift=self.shift + step[3:5],
            scale=self.scale * np.exp(step[LOG_SCALE]),
            nearness=self.nearness + step[NEARNESS],
        )

    def since(self, start: "Pose") -> FloatArray:
        """The step that leads here from `start`."""
        turn = cv2.Rodrigues((self.rotation @ start.rotation.T).astype(float))[0].ravel()
        return np.r_[turn, self.shift - start.shift, np.log(self.scale / start.scale), self.nearness - start.nearness]


def initial_pose(marks: FloatArray, pivot: FloatArray, observation: Observation) -> Pose:
    """Aligns a head's (68, 3) landmarks to the regressed ones by SVD."""
    seen, photo = observation.face.marks * Y_UP, observation.photo
    aligned = similarity_in_perspective(marks - pivot, seen, USUAL_NEARNESS)
    face, lens = aligned.translation[:2] * Y_DOWN, photo.lens
    if lens and not NEARNESS_RANGE[0] < aligned.scale / lens.focal_length < NEARNESS_RANGE[1]:
        lens = None  # no portrait is taken from there, so the tag is wrong
    if lens is None:  # the camera aims at the face, so that cropping or padding the picture changes nothing
        return Pose(aligned.rotation, np.zeros(2), aligned.scale, USUAL_NEARNESS, pivot, face, photo.size, None)
    centre, nearness = np.array(photo.size) / 2, aligned.scale / lens.focal_length
    shift = (face - centre) * Y_DOWN / aligned.scale
    # Off the lens's axis, the face is seen along a slanting ray.
    slant = rotation_from_vector(np.arctan(nearness * shift[::-1] * [1, -1]) @ np.eye(2, 3))
    return Pose(slant @ aligned.rotation, shift, aligned.scale, nearness, pivot, centre, photo.size, lens)


def similarity_in_perspective(points: FloatArray, seen: FloatArray, nearness: float) -> Similarity:
    """The map from (P, 3) points to their pixels and nearness, y up, less a perspective about their origin."""
    rough = Similarity.between(points, seen)
    flat = seen - rough.translation
    flat[:, :2] *= 1 - nearness * flat[:, 2:] / rough.scale
    return Similarity.between(points, flat + rough.translation)
