"""Pulls the head onto the static landmarks (Ding and Mok 2024, eq. 7), weighted by how those are known to err."""

from dataclasses import dataclass

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.fitting.camera import Y_DOWN, Camera
from lifemask.fitting.pose import Pose
from lifemask.fitting.terms import ModelPoints, PosedHead, Residuals
from lifemask.geometry.mesh import smoothstep, unit
from lifemask.perception.landmark_noise import landmark_noise
from lifemask.perception.landmark_sets import FEATURES
from lifemask.perception.observation import Observation


@dataclass(frozen=True)
class LandmarkTerm:
    points: ModelPoints
    targets: FloatArray  # (P, 2) landmarks less their known offsets, pixels
    gauges: FloatArray  # (P, 2, 2) pixels -> standard deviations of each point's own error
    shared: FloatArray  # (2P, F); residuals r lose shared @ shared.T @ r, which discounts erring together

    @classmethod
    def build(cls, points: ModelPoints, observed: FloatArray, chosen: IntArray, pose: Pose) -> "LandmarkTerm":
        """`points` are the `chosen` ones of the (478, 2) observed landmarks."""
        spreads, factors = landmark_noise().scatter_at(pose.camera.angles(pose.pivot)[0])
        spreads = spreads[chosen, :, None]
        factors = (factors[chosen] / spreads.astype(np.float32)).reshape(2 * len(chosen), -1)
        # The inverse square root of I + F F' is I - F V diag((1 - (1 + s)^-1/2) / s) V' F', where F' F = V s V'.
        strengths, directions = np.linalg.eigh((factors.T @ factors).astype(float))
        root = np.sqrt(1 + np.maximum(strengths, 0))
        shared = factors @ (directions / np.sqrt(root * (root + 1))).astype(np.float32)
        targets = expected_places(observed, pose.camera, pose.pivot)[chosen]
        return cls(points, targets, level_axes(pose.camera) / (pose.scale * spreads), shared)

    def linearize(self, view: PosedHead) -> Residuals:
        misses = view.misses(self.points, self.targets, self.gauges)
        return Residuals(*(rows - self.shared @ (self.shared.T @ rows) for rows in (misses.values, misses.jacobian)))


def expected_places(observed: FloatArray, camera: Camera, face: FloatArray) -> FloatArray:
    """The (478, 2) landmarks less the way they slide when the `face` point is seen from this camera."""
    offsets = landmark_noise().offsets_at(*camera.angles(face))
    return observed - camera.pixels_per_metre(face) * offsets @ level_axes(camera)


def seen_features(seen: Observation, camera: Camera, face: FloatArray) -> FloatArray:
    """Where the photo shows FEATURES. MediaPipe is sharper from the front, and the dense network from the side."""
    dense = seen.dense.points[: len(FEATURES)]
    if seen.landmarks is None:
        return dense
    share = smoothstep(55, 25, np.abs(camera.angles(face)[:1]))
    return dense + share * (expected_places(seen.landmarks.points, camera, face)[FEATURES] - dense)


def level_axes(camera: Camera) -> FloatArray:
    """Rows: the directions in the photo that would be right and down if the head were not tilted."""
    down = -unit(camera.rotation[:2, 1] * Y_DOWN)
    return np.array([[down[1], -down[0]], down])
