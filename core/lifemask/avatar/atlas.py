"""Which point of the head each texel shows."""

from functools import lru_cache

import cv2
import numpy as np

from lifemask.geometry.mesh import triangulate
from lifemask.geometry.raster import Raster, rasterize
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import Topology


@lru_cache(maxsize=4)
def atlas(topology: Topology, size: int) -> Raster:
    """Texels between the islands repeat the nearest one inside, so that filtering never shows a seam."""
    originals, uvs, quads = topology.unwelded
    inside = rasterize(np.column_stack([uvs[:, 0], 1 - uvs[:, 1]]) * size, triangulate(quads), (size, size))
    row_of = np.full(size * size, -1, np.int32)
    row_of[inside.pixels] = np.arange(len(inside.points))
    empty = (row_of < 0).reshape(size, size).astype(np.uint8)
    _, labels = cv2.distanceTransformWithLabels(empty, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    rows = row_of[row_of >= 0][labels.astype(np.int32, copy=False).ravel() - 1]
    corners = originals.astype(np.int32)[inside.points.corners.take(rows, axis=0)]
    return Raster((size, size), slice(None), SurfacePoints(corners, inside.points.weights.take(rows, axis=0)))
