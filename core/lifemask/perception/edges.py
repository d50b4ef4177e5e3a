"""Hard edges around a head: Canny's, and the outline of the person mask."""

from dataclasses import dataclass

import cv2
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.perception.crop import Crop, sample
from lifemask.perception.networks import network
from lifemask.perception.photo import Photo

RESOLUTION = 448
HEAD_MARGIN = 2.1  # the face's box -> the head with its hair and neck
MASK_MARGIN = 2.8  # the mask network wants shoulders
CANNY_THRESHOLDS = 12, 30


@dataclass(frozen=True)
class PersonMask:
    crop: Crop
    probability: FloatArray  # (H, W)

    def at(self, pixels: FloatArray) -> FloatArray:
        return sample(self.probability, self.crop.from_photo(pixels))


@dataclass(frozen=True)
class EdgeMap:
    crop: Crop
    colours: FloatArray  # (H, W, 3) lightly smoothed
    canny: FloatArray  # (H, W) 1 on and beside an edge

    def along(self, lines: FloatArray) -> FloatArray:
        """(P, S) strength of the Canny edges that cross (P, S, 2) evenly sampled lines; 0 away from any."""
        points = self.crop.from_photo(lines)
        slope = np.linalg.norm(np.gradient(sample(self.colours, points), axis=1), axis=2)
        return slope * (sample(self.canny, points) > 0.25)


def segment_person(photo: Photo, face: Crop) -> PersonMask:
    net, crop = network("person"), face.scaled(MASK_MARGIN)
    return PersonMask(crop, net(crop.cut(photo, net.resolution))[0][0, :, :, 0])


def find_edges(photo: Photo, face: Crop) -> EdgeMap:
    crop = face.scaled(HEAD_MARGIN)
    picture = cv2.GaussianBlur(crop.cut(photo, RESOLUTION), (0, 0), 1.0)
    canny = cv2.dilate(cv2.Canny(picture, *CANNY_THRESHOLDS, L2gradient=True), np.ones((3, 3), np.uint8))
    return EdgeMap(crop, picture.astype(np.float32), canny.astype(np.float32) / 255)
