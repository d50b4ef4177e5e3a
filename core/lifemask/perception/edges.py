"""Canny's hard edges around a head."""

from dataclasses import dataclass

import cv2
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.geometry.mesh import dot
from lifemask.perception.crop import Crop, sample
from lifemask.perception.photo import Photo

RESOLUTION = 352
CANNY_THRESHOLDS = 12, 30


@dataclass(frozen=True)
class EdgeMap:
    crop: Crop
    colours: FloatArray  # (H, W, 3) lightly smoothed
    canny: FloatArray  # (H, W) 1 on and beside an edge

    def along(self, lines: FloatArray) -> FloatArray:
        """(P, S) strength of the Canny edges that cross (P, S, 2) evenly sampled lines; 0 away from any."""
        points = self.crop.from_photo(lines)
        slopes = np.gradient(sample(self.colours, points), axis=1)
        return np.sqrt(dot(slopes, slopes)) * (sample(self.canny, points) > 0.25)


def find_edges(photo: Photo, crop: Crop) -> EdgeMap:
    picture = cv2.GaussianBlur(crop.cut(photo, RESOLUTION), (0, 0), 1.0)
    canny = cv2.dilate(cv2.Canny(picture, *CANNY_THRESHOLDS, L2gradient=True), np.ones((3, 3), np.uint8))
    return EdgeMap(crop, picture.astype(np.float32), canny.astype(np.float32) / 255)
