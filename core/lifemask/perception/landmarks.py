"""MediaPipe's 478 face landmarks."""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.perception.crop import Crop
from lifemask.perception.networks import network
from lifemask.perception.photo import Photo
from lifemask.resources import ASSETS

MESH_POINTS = 468  # two irises of five points follow
OUTER_EYE_CORNERS = [33, 263]
CROP_MARGIN = 1.5
MESH_AND_PUPILS = np.r_[:MESH_POINTS, 468, 473]
# The points nearest to the classic 68: jaw, brows, nose, eyes, outer and inner lips.
JAW = np.r_[127, 234, 93, 132, 58, 172, 150, 176, 152, 400, 379, 397, 288, 361, 323, 454, 356]
CLASSIC_68 = np.r_[
    JAW,
    [70, 63, 105, 66, 107, 336, 296, 334, 293, 300],
    [168, 197, 5, 4, 98, 97, 2, 326, 327],
    [33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380],
    [61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181],
    [78, 82, 13, 312, 308, 317, 14, 87],
]


@dataclass(frozen=True)
class Landmarks:
    points: FloatArray  # (478, 2) pixels
    depths: FloatArray  # (468,) rough, in pixels, growing away from the camera
    presence: float  # log odds that the crop held a face

    @property
    def box(self) -> Crop:
        right, left = self.points[OUTER_EYE_CORNERS]
        return Crop.around(self.points, float(np.arctan2(*(left - right)[::-1])))


def locate_landmarks(photo: Photo, box: Crop, mirrored: bool = False) -> Landmarks:
    """One pass of the network over a face box, or over its mirror image."""
    net, crop = network("landmarks"), box.scaled(CROP_MARGIN)
    picture = crop.cut(photo, net.resolution)
    mesh, *refined, presence = net(picture[:, ::-1] if mirrored else picture)
    mesh = mesh.reshape(-1, 3) / net.resolution
    points = np.concatenate([mesh[:, :2], np.zeros((10, 2))])
    points[_refined_points()] = np.concatenate([part.reshape(-1, 2) for part in refined]) / net.resolution
    depths = mesh[:, 2] * crop.side
    if mirrored:
        opposite = opposite_landmarks()
        points, depths = points[opposite] * [-1, 1] + [1, 0], depths[opposite[:MESH_POINTS]]
    return Landmarks(crop.to_photo(points), depths, presence.item())


def settle_landmarks(photo: Photo, rough: Landmarks) -> Landmarks:
    """Recentres the crop and averages over mirrored passes, so that the first box and the side hardly matter."""
    box = locate_landmarks(photo, rough.box, mirrored=True).box
    passes = [locate_landmarks(photo, box, mirrored) for mirrored in (False, True)]
    points, depths, presence = (np.mean([vars(one)[name] for one in passes], axis=0) for name in vars(rough))
    return Landmarks(points, depths, float(presence))


@cache
def opposite_landmarks() -> IntArray:
    """Each landmark's twin on the other side of the face."""
    return np.array(json.loads((ASSETS / "landmark_twins.json").read_text()))


@cache
def _refined_points() -> IntArray:
    regions = json.loads(network("landmarks").metadata["regions"])
    return np.concatenate([*regions, np.arange(MESH_POINTS, MESH_POINTS + 10)])
