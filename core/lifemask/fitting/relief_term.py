"""Pulls the dense points towards and away from the camera, as the network reads their depth from the shading."""

from dataclasses import dataclass

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.pose import LOG_SCALE, POSE_PARAMETERS
from lifemask.fitting.terms import ModelPoints, PosedHead, Residuals
from lifemask.geometry.mesh import unit


@dataclass(frozen=True)
class ReliefTerm:
    points: ModelPoints
    targets: FloatArray  # (P,) nearness in pixels
    weights: FloatArray  # (P,) pixels -> standard deviations
    planes: FloatArray  # (P, 3) orthonormal; a relief says nothing of the plane that it stands on

    @classmethod
    def build(cls, points: ModelPoints, pixels: FloatArray, nearness: FloatArray, spreads: FloatArray) -> "ReliefTerm":
        planes = np.linalg.qr(np.column_stack([pixels, np.ones(len(pixels))]) / spreads[:, None])[0]
        return cls(points, nearness, 1 / spreads, planes.astype(np.float32))

    def linearize(self, view: PosedHead) -> Residuals:
        pose = view.pose
        towards = pose.scale * unit(pose.camera.position - pose.pivot)
        places = self.points.at(view.identity, view.expression) - pose.pivot
        by_pose = np.zeros((len(places), POSE_PARAMETERS))
        by_pose[:, :3] = np.cross(places, towards) @ pose.rotation.T
        by_pose[:, LOG_SCALE] = places @ towards
        jacobian = np.concatenate([towards.astype(np.float32) @ self.points.basis, by_pose], axis=1, dtype=np.float32)
        jacobian *= self.weights[:, None].astype(np.float32)
        values = self.weights * (places @ towards - self.targets)
        return Residuals(*(rows - self.planes @ (self.planes.T @ rows) for rows in (values, jacobian)))
