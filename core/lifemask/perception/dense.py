"""The dense network's view of a head: surface points, boundaries and materials."""

import json
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray, IntArray
from lifemask.perception.classes import HEATMAPS
from lifemask.perception.crop import Crop, sample
from lifemask.perception.framing import HEAD_SIDE
from lifemask.perception.landmark_sets import INNER_FEATURES, among_features
from lifemask.perception.networks import Network
from lifemask.perception.photo import Photo


@dataclass(frozen=True)
class Dense:
    crop: Crop
    points: FloatArray  # (512, 2) pixels, hidden ones too
    spreads: FloatArray  # (512, 2) their expected errors along the crop's axes, pixels
    contour: FloatArray  # (H, W) the heatmap of the occluding contour; the others add nothing to the points
    materials: FloatArray  # (H, W, 4) probability of each classes.Material

    @property
    def doubt(self) -> float:
        """The expected error at the eyes, nose and mouth, in metres."""
        return float(self.spreads[among_features(INNER_FEATURES)].mean() * HEAD_SIDE / self.crop.side)

    def materials_at(self, pixels: FloatArray) -> FloatArray:
        """(rows, columns, 2) pixels -> (rows, columns, 4)."""
        return sample(self.materials, self.crop.from_photo(pixels))


def look_densely(net: Network, photo: Photo, crop: Crop) -> Dense:
    """Averages over the picture and its mirror image, so that neither side is favoured."""
    picture, twins = crop.cut(photo, net.resolution), _twins(net)
    straight, (points, spreads, contour, materials) = (_outputs(net, view) for view in (picture, cv2.flip(picture, 1)))
    mirrored = points[twins] * [-1, 1] + [1, 0], spreads[twins], cv2.flip(contour, 1), cv2.flip(materials, 1)
    points, spreads, contour, materials = ((one + other) / 2 for one, other in zip(straight, mirrored, strict=True))
    return Dense(crop, crop.to_photo(points), crop.side * spreads, contour, materials)


def look_once(net: Network, photo: Photo, crop: Crop) -> Dense:
    """At half the cost."""
    points, spreads, contour, materials = _outputs(net, crop.cut(photo, net.resolution))
    return Dense(crop, crop.to_photo(points), crop.side * spreads, contour, materials)


def _outputs(net: Network, picture: ByteArray) -> tuple[FloatArray, ...]:
    points, spreads, heatmaps, materials = (output[0] for output in net(picture))
    return points, spreads, heatmaps[..., HEATMAPS.index("occluding contour")], materials


@cache
def _twins(net: Network) -> IntArray:
    return np.array(json.loads(net.metadata["twins"]))
