"""The dense network's view of a head: surface points, boundaries, materials and traits."""

import json
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import unit
from lifemask.perception.classes import MIRRORED_HEATMAPS
from lifemask.perception.crop import Crop, sample
from lifemask.perception.framing import HEAD_SIDE
from lifemask.perception.landmark_sets import INNER_FEATURES, among_features
from lifemask.perception.networks import Network
from lifemask.perception.photo import Photo


@dataclass(frozen=True, eq=False)
class TraitAxes:
    gauges: FloatArray  # (T, 512, 3); times the dense points' offsets from the embedded mean head, they give traits


_AXES: dict[Network, TraitAxes] = {}


@dataclass(frozen=True)
class Traits:
    """Measures of the neutral face, each with a spread of 1 among people."""

    values: FloatArray  # (T,)
    spreads: FloatArray  # (T,) their expected errors
    axes: TraitAxes


@dataclass(frozen=True)
class Dense:
    crop: Crop
    points: FloatArray  # (512, 2) pixels, hidden ones too
    spreads: FloatArray  # (512, 2) their expected errors along the crop's axes, pixels
    heatmaps: FloatArray  # (H, W, 14) in the order of classes.HEATMAPS
    materials: FloatArray  # (H, W, 4) probability of each classes.Material
    # A network of format 1 reads none of these.
    relief: FloatArray | None = None  # (512, 2) each point's nearness and its expected error, pixels
    traits: Traits | None = None
    looks: FloatArray | None = None  # (64,) unit; alike for photos of one person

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
    straight, mirrored = ([one[0] for one in net(view)] for view in (picture, cv2.flip(picture, 1)))
    points, spreads, heatmaps, materials = mirrored[:4]
    points[:, 0] = 1 - points[:, 0]
    mirrored[:4] = points[twins], spreads[twins], cv2.flip(heatmaps, 1)[..., MIRRORED_HEATMAPS], cv2.flip(materials, 1)
    points, spreads, heatmaps, materials, *read = (
        (one + other) / 2 for one, other in zip(straight[:7], mirrored, strict=False)
    )
    spreads = crop.side * spreads
    flat = Dense(crop, crop.to_photo(points[:, :2]), spreads[:, :2], heatmaps, materials)
    if not read:
        return flat
    traits = Traits(read[0], read[1], _AXES.setdefault(net, TraitAxes(straight[-1])))
    return replace(
        flat, relief=np.column_stack([crop.side * points[:, 2], spreads[:, 2]]), traits=traits, looks=unit(read[2])
    )


@cache
def _twins(net: Network) -> IntArray:
    return np.array(json.loads(net.metadata["twins"]))
