"""Which point of the head each texel shows."""

from functools import lru_cache

import cv2
import numpy as np

from lifemask.arrays import BoolArray
from lifemask.geometry.mesh import triangulate
from lifemask.geometry.raster import Raster, rasterize
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import Topology


@lru_cache(maxsize=4)
def atlas(topology: Topology, size: int) -> Raster:
    return partial_atlas(topology, np.ones(len(topology.quads), bool), size, size)


def partial_atlas(topology: Topology, chosen: BoolArray, size: int, height: int) -> Raster:
    """The `chosen` quads alone, in the texture's first `height` rows.

    Texels between the islands repeat the nearest one inside, so that filtering never shows a seam.
    """
    originals, uvs, quads = topology.unwelded
    inside = rasterize(np.column_stack([uvs[:, 0], 1 - uvs[:, 1]]) * size, triangulate(quads[chosen]), (height, size))
    row_of = np.full(height * size, -1, np.int32)
    row_of[inside.pixels] = np.arange(len(inside.points))
    empty = (row_of < 0).reshape(height, size).astype(np.uint8)
    _, labels = cv2.distanceTransformWithLabels(empty, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    rows = row_of[row_of >= 0][labels.astype(np.int32, copy=False).ravel() - 1]
    corners = originals.astype(np.int32)[inside.points.corners.take(rows, axis=0)]
    return Raster((height, size), slice(None), SurfacePoints(corners, inside.points.weights.take(rows, axis=0)))
