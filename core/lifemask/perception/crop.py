"""Turned square cut-outs of a photo."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray
from lifemask.perception.photo import Photo


@dataclass(frozen=True)
class Crop:
    centre: FloatArray  # (2,) pixels
    side: float  # pixels
    angle: float = 0.0  # radians, clockwise from the photo's x axis to the crop's

    @classmethod
    def around(cls, points: FloatArray, angle: float) -> "Crop":
        """The smallest square at this angle that holds the (P, 2) points."""
        axes = cls(np.zeros(2), 1, angle).axes
        level = points @ axes.T
        low, high = level.min(axis=0), level.max(axis=0)
        return cls((low + high) / 2 @ axes, float(max(high - low)), angle)

    @property
    def axes(self) -> FloatArray:
        """The crop's right and down directions in the photo, as rows."""
        cosine, sine = np.cos(self.angle), np.sin(self.angle)
        return np.array([[cosine, sine], [-sine, cosine]])

    def scaled(self, factor: float) -> "Crop":
        return replace(self, side=self.side * factor)

    def to_photo(self, points: FloatArray) -> FloatArray:
        """(..., 2) points from 0 to 1 across the crop -> pixels."""
        return self.centre + self.side * (points - 0.5) @ self.axes

    def from_photo(self, pixels: FloatArray) -> FloatArray:
        return (pixels - self.centre) @ self.axes.T / self.side + 0.5

    def cut(self, photo: Photo, resolution: int, border: int = cv2.BORDER_REPLICATE) -> ByteArray:
        step = self.side / resolution
        pixels, reduction = photo.reduced(step)
        first = self.to_photo(np.full(2, 0.5 / resolution))
        matrix = np.column_stack([self.axes.T * step / reduction, first / reduction - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(pixels, matrix, (resolution, resolution), flags=flags, borderMode=border)


def sample(picture: FloatArray, points: FloatArray, interpolation: int = cv2.INTER_LINEAR) -> FloatArray:
    """The values of a picture at (rows, columns, 2) points that run from 0 to 1 across it."""
    positions = (points * picture.shape[1::-1] - 0.5).astype(np.float32)
    return cv2.remap(picture, positions[..., 0], positions[..., 1], interpolation, borderMode=cv2.BORDER_REPLICATE)
