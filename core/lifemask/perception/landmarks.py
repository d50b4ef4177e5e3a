"""MediaPipe's 478 face landmarks."""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import smoothstep
from lifemask.perception.crop import Crop
from lifemask.perception.dense import Dense
from lifemask.perception.framing import HEAD_SIDE
from lifemask.perception.landmark_sets import (
    FEATURES,
    INNER_FEATURES,
    LOWER_LIDS,
    MESH_POINTS,
    OUTER_EYE_CORNERS,
    UPPER_LIDS,
    among_features,
)
from lifemask.perception.networks import network
from lifemask.perception.photo import Photo
from lifemask.resources import ASSETS

CROP_MARGIN = 1.5
MIN_PRESENCE = 9.0
MAX_DISAGREEMENT = 0.005  # metres from the dense points, on average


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
    mesh, *refined, presence = net(picture[:, ::-1] if mirrored else picture, black=0)
    mesh = mesh.reshape(-1, 3) / net.resolution
    points = np.concatenate([mesh[:, :2], np.zeros((10, 2))])
    points[_refined_points()] = np.concatenate([part.reshape(-1, 2) for part in refined]) / net.resolution
    depths = mesh[:, 2] * crop.side
    if mirrored:
        opposite = opposite_landmarks()
        points, depths = points[opposite] * [-1, 1] + [1, 0], depths[opposite[:MESH_POINTS]]
    return Landmarks(crop.to_photo(points), depths, presence.item())


def settle_landmarks(photo: Photo, box: Crop) -> Landmarks:
    """Averages over mirrored passes, so that neither side is favoured."""
    passes = [locate_landmarks(photo, box, mirrored) for mirrored in (False, True)]
    points, depths, presence = (np.mean([vars(one)[name] for one in passes], axis=0) for name in vars(passes[0]))
    return Landmarks(deepen_wink(points, depths), depths, float(presence))


def confirmed_landmarks(photo: Photo, dense: Dense) -> Landmarks | None:
    """None where the network has lost the face, as it does towards the profile."""
    found = settle_landmarks(photo, Crop.around(dense.points[: len(FEATURES)], dense.crop.angle))
    gaps = np.linalg.norm(found.points[INNER_FEATURES] - dense.points[among_features(INNER_FEATURES)], axis=1)
    agrees = gaps.mean() < MAX_DISAGREEMENT * dense.crop.side / HEAD_SIDE
    return found if agrees and found.presence > MIN_PRESENCE else None


def deepen_wink(points: FloatArray, depths: FloatArray) -> FloatArray:
    """Shuts an eye that is clearly narrower than the other; the network leaves a winking eye half open."""
    lids = points[LOWER_LIDS] - points[UPPER_LIDS]
    gaps = np.linalg.norm(lids[:, 2:5], axis=2).mean(axis=1)
    span = np.linalg.norm(np.subtract(*points[OUTER_EYE_CORNERS]))
    yaw = np.degrees(np.arctan2(np.ptp(depths[OUTER_EYE_CORNERS]), span))
    # From the side the far eye always looks narrower, and two nearly shut eyes differ by noise alone.
    wink = smoothstep(0.84, 0.66, gaps.min() / gaps.max()) * smoothstep(0.012, 0.024, np.ptp(gaps) / span)
    closed = points.copy()
    closed[UPPER_LIDS[gaps.argmin()]] += wink * smoothstep(38, 26, yaw) * lids[gaps.argmin()]
    return closed


@cache
def opposite_landmarks() -> IntArray:
    """Each landmark's twin on the other side of the face."""
    return np.array(json.loads((ASSETS / "landmark_twins.json").read_text()))


@cache
def _refined_points() -> IntArray:
    regions = json.loads(network("landmarks").metadata["regions"])
    return np.concatenate([*regions, np.arange(MESH_POINTS, MESH_POINTS + 10)])
