"""Rotations and similarity transforms."""

from dataclasses import dataclass

import numpy as np

from lifemask.arrays import FloatArray

# Times a point, its (3, 3) motion under a small turn about each axis. Far faster than np.cross.
_TURNS = np.cross(np.eye(3), np.eye(3)[:, None]).transpose(0, 2, 1).reshape(3, 9)


def rotation_from_vector(vector: FloatArray) -> FloatArray:
    """Rodrigues' formula; the vector's length is the angle in radians."""
    angle = np.linalg.norm(vector)
    skew = (vector @ _TURNS).reshape(3, 3).T
    return np.eye(3) + np.sinc(angle / np.pi) * skew + 0.5 * np.sinc(angle / (2 * np.pi)) ** 2 * skew @ skew


def similarity_motions(points: FloatArray) -> FloatArray:
    """(P, 3, 7) motion of the points under a small rotation (3), translation (3) and scaling (1) about the origin."""
    turns = (points @ _TURNS).reshape(-1, 3, 3)
    return np.concatenate([turns, np.broadcast_to(np.eye(3), turns.shape), points[:, :, None]], axis=2)


@dataclass(frozen=True)
class Similarity:
    rotation: FloatArray  # (3, 3)
    translation: FloatArray  # (3,)
    scale: float

    @classmethod
    def between(cls, source: FloatArray, target: FloatArray) -> "Similarity":
        """The least-squares map from source to target points, by SVD, never a reflection (Umeyama 1991)."""
        source_centre, target_centre = source.mean(axis=0), target.mean(axis=0)
        spread = source - source_centre
        left, singular, right = np.linalg.svd((target - target_centre).T @ spread)
        signs = np.array([1, 1, np.sign(np.linalg.det(left @ right))])
        rotation = left * signs @ right
        scale = float(singular @ signs / np.sum(spread**2))
        return cls(rotation, target_centre - scale * rotation @ source_centre, scale)

    def __call__(self, points: FloatArray) -> FloatArray:
        return self.scale * points @ self.rotation.T + self.translation

    def inverse(self) -> "Similarity":
        return Similarity(self.rotation.T, -self.rotation.T @ self.translation / self.scale, 1 / self.scale)

    def then(self, step: FloatArray) -> "Similarity":
        """This transform followed by a step along the seven `similarity_motions`."""
        after = Similarity(rotation_from_vector(step[:3]), step[3:6], float(np.exp(step[6])))
        return Similarity(after.rotation @ self.rotation, after(self.translation), after.scale * self.scale)
