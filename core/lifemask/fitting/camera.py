"""The perspective camera."""

from dataclasses import dataclass, replace

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.geometry.mesh import unit

Y_DOWN = np.array([1.0, -1.0])


@dataclass(frozen=True)
class Camera:
    """A pinhole camera with Blender's and OpenGL's axes: +X right, +Y up, looking along -Z."""

    rotation: FloatArray  # (3, 3) head axes -> camera axes
    translation: FloatArray  # (3,) the head's origin in camera space, metres
    focal_length: float  # pixels
    principal_point: FloatArray  # (2,) pixels
    image_size: tuple[int, int]  # width, height

    @property
    def position(self) -> FloatArray:
        """Where the camera stands in the head's space."""
        return -self.rotation.T @ self.translation

    def view(self, points: FloatArray) -> FloatArray:
        """(P, 3) points of the head -> camera space."""
        return points @ self.rotation.T + self.translation

    def depths(self, points: FloatArray) -> FloatArray:
        return -self.view(points)[:, 2]

    def project(self, points: FloatArray) -> FloatArray:
        """(P, 3) points of the head -> (P, 2) pixels."""
        seen = self.view(points)
        return self.principal_point + self.focal_length * Y_DOWN * seen[:, :2] / -seen[:, 2:]

    def pixels_per_metre(self, point: FloatArray) -> float:
        return float(self.focal_length / self.depths(point[None])[0])

    def angles(self, point: FloatArray) -> tuple[float, float]:
        """Yaw and pitch, in degrees, under which a point is seen. Positive shows the left cheek, and from below."""
        x, y, z = unit(self.position - point)
        return float(np.degrees(np.arctan2(x, z))), float(np.degrees(np.arcsin(-y)))

    def windowed(self, corner: FloatArray, zoom: float, size: tuple[int, int]) -> "Camera":
        """The camera of a cut-out that starts at the pixel `corner` and is enlarged by `zoom`."""
        principal_point = (self.principal_point - corner) * zoom
        return replace(self, focal_length=self.focal_length * zoom, principal_point=principal_point, image_size=size)

    @classmethod
    def orbiting(
        cls, target: FloatArray, yaw: float, pitch: float, distance: float, field: float, size: int
    ) -> "Camera":
        """An upright camera aimed at `target`, whose square picture is `field` metres wide there."""
        across, up = np.radians([yaw, -pitch])
        back = np.array([np.sin(across) * np.cos(up), np.sin(up), np.cos(across) * np.cos(up)])
        right = unit(np.cross([0, 1, 0], back))
        rotation = np.stack([right, np.cross(back, right), back])
        translation = -rotation @ (target + distance * back)
        return cls(rotation, translation, size * distance / field, np.full(2, size / 2), (size, size))
