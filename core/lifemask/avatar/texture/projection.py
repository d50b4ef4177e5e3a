"""One photo laid onto the skin's texture as it is, with where it shows the head."""

from dataclasses import dataclass

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray
from lifemask.avatar.texture.detail import Detail, detail_between, faded
from lifemask.avatar.texture.filters import TEXTURE_WIDTH, blurred, feathered, resized
from lifemask.avatar.texture.layout import COARSE, SMOOTH, skin_painter
from lifemask.avatar.texture.maps import Sighting
from lifemask.avatar.texture.zones import zones
from lifemask.fitting.depth import DepthMap
from lifemask.fitting.landmark_term import seen_features
from lifemask.geometry.mesh import dot, smoothstep, unit, vertex_normals
from lifemask.geometry.warp import spread_shifts
from lifemask.model.morphable import MorphableModel
from lifemask.perception.classes import Material
from lifemask.perception.landmark_sets import LIDS_AND_LIPS, among_features
from lifemask.perception.photo import Photo

DEPTH_SIZE = 256
# Metres behind the z-buffer; and behind whatever is a cell or two away, since the fit's outlines are not exact.
HIDDEN, NEARLY_HIDDEN = 0.004, 0.016


@dataclass(frozen=True)
class Projection:
    photo: Photo
    scale: float  # pixels per metre
    pixels: FloatArray  # (2, COARSE, COARSE) where the photo shows each texel
    picture: ByteArray  # (COARSE, COARSE, 3) what it shows there
    normals: FloatArray  # (V, 3)
    sights: FloatArray  # (V, 3) towards the camera
    # The rest are (SMOOTH, SMOOTH).
    directness: FloatArray  # cosine between normal and line of sight
    visible: FloatArray  # 0..1, by the head's shape and the frame alone
    hair: FloatArray  # probability of hair from the scalp
    foreign: FloatArray  # and of what is neither skin nor hair

    def detail(self, size: int, weights: FloatArray) -> Detail:
        """What `picture` is too coarse for, times a map of weights. Most are 0, and nothing is sampled there."""
        left, top, width, height = cv2.boundingRect(cv2.dilate((weights > 0.01).astype(np.uint8), np.ones((5, 5))))
        part = np.s_[top : top + height + 1, left : left + width + 1]
        rows, columns = (slice(one.start * size // len(weights), one.stop * size // len(weights)) for one in part)
        coarse, detail = resized(cv2.cvtColor(self.picture, cv2.COLOR_RGB2GRAY), size), np.zeros((size, size), np.int8)
        fine = _sampled(self.photo, self.scale, self.pixels, size, (rows, columns))
        detail[rows, columns] = detail_between(fine, coarse[rows, columns])
        return faded(detail, weights)


def project_photo(model: MorphableModel, sighting: Sighting) -> Projection:
    surface, camera, seen = sighting.surface, sighting.camera, sighting.seen
    normals, sights = vertex_normals(surface, model.topology.triangles), unit(camera.position - surface)
    scale, fitted = camera.pixels_per_metre(model.face_centre), camera.project(surface)
    pixels = skin_painter(COARSE)((fitted + _misses(model, sighting)).T)
    painted = skin_painter(SMOOTH)(np.vstack([fitted.T, camera.depths(surface), dot(normals, sights)]))
    places, depths, directness = np.dstack([*painted[:2]]), painted[2], blurred(painted[3], 1.5)

    depth = DepthMap.render(surface, model.exterior, camera, DEPTH_SIZE)
    around = DepthMap(cv2.erode(depth.depths, np.ones((5, 5))), depth.corner, depth.zoom)
    hidden = (depths > depth.at(places) + HIDDEN) | (depths > around.at(places) + NEARLY_HIDDEN)
    x, y = resized(pixels, SMOOTH)
    margin = np.minimum(np.minimum(x, seen.photo.size[0] - x), np.minimum(y, seen.photo.size[1] - y))
    zone = zones()
    visible = (1 - feathered(hidden * (1 - zone.features), 2)) * ~hidden * (1 - zone.margins)
    visible *= smoothstep(0, 0.004 * scale, margin) * smoothstep(0, 0.25, directness - 0.25 + 0.12 * zone.face)
    materials = cv2.split(seen.dense.materials_at(np.dstack([x, y])))
    picture = _sampled(seen.photo, scale, pixels, COARSE)
    hair, foreign = materials[Material.SCALP_HAIR], materials[Material.OTHER]
    return Projection(seen.photo, scale, pixels, picture, normals, sights, directness, visible, hair, foreign)


def _sampled(
    photo: Photo, scale: float, pixels: FloatArray, size: int, grey_part: tuple[slice, slice] | None = None
) -> ByteArray:
    """The whole texture in colour, or a part of it in grey."""
    source, reduction = photo.reduced(TEXTURE_WIDTH / 1000 * scale / size)
    # OpenCV cannot remap from a huge picture.
    low = np.clip(pixels.min(axis=(1, 2)) // reduction - 2, 0, np.array(source.shape[1::-1]) - 1).astype(int)
    high = np.maximum(pixels.max(axis=(1, 2)) // reduction + 3, low + 1).astype(int)
    window = source[low[1] : high[1], low[0] : high[0]]
    x, y = (resized(axis / reduction - float(first + 0.5), size) for axis, first in zip(pixels, low, strict=True))
    if grey_part:
        window, x, y = cv2.cvtColor(window, cv2.COLOR_RGB2GRAY), x[grey_part], y[grey_part]
    return cv2.remap(window, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _misses(model: MorphableModel, sighting: Sighting) -> FloatArray:
    """(V, 2) pixels from each vertex to where it takes its colour from.

    The fit may miss lids and lips by a millimetre, which is enough to paint teeth on a lip. So the projection is
    warped smoothly until those landmarks meet.
    """
    chosen, camera = among_features(LIDS_AND_LIPS), sighting.camera
    anchors = model.dense[chosen].on(sighting.surface)
    misses = seen_features(sighting.seen, camera, model.face_centre)[chosen] - camera.project(anchors)
    return spread_shifts(anchors, misses, sighting.surface)
