"""The rasteriser: which triangle each pixel sees. Used for z-buffers, texture baking and previews."""

from dataclasses import dataclass

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.surface import SurfacePoints


@dataclass(frozen=True)
class Raster:
    shape: tuple[int, int]  # height, width
    pixels: IntArray | slice  # (P,) flat index of each covered pixel
    points: SurfacePoints  # the surface point seen there

    def paint(self, values: FloatArray, background: float = 0.0) -> FloatArray:
        """(V, ...) per-vertex values -> (H, W, ...) picture."""
        picture = np.full((self.shape[0] * self.shape[1], *values.shape[1:]), background, np.float32)
        picture[self.pixels] = self.points.on(values.astype(np.float32))
        return picture.reshape(*self.shape, *values.shape[1:])


def rasterize(
    positions: FloatArray, triangles: IntArray, shape: tuple[int, int], depths: FloatArray | None = None
) -> Raster:
    """Fills triangles whose vertices lie at (V, 2) pixel positions.

    With positive `depths` (V,) the nearest triangle wins and weights are perspective-correct. Without, the triangles
    must not overlap.
    """
    height, width = shape
    x, y = positions[:, 0][triangles] - 0.5, positions[:, 1][triangles] - 0.5
    # Barycentric weight i is the plane slope_x[i] * x + slope_y[i] * y + constant[i].
    after, before = [1, 2, 0], [2, 0, 1]
    constant = x[:, after] * y[:, before] - x[:, before] * y[:, after]
    area = constant.sum(axis=1, keepdims=True)
    solid = np.abs(area[:, 0]) > 1e-9
    area[~solid] = 1
    slope_x, slope_y = (y[:, after] - y[:, before]) / area, (x[:, before] - x[:, after]) / area

    owner, row = _expand(y.min(axis=1), np.where(solid, y.max(axis=1), -1), height)
    slope = slope_x[owner]
    start = slope_y[owner] * row[:, None] + (constant / area)[owner]
    crossing = -(start + 1e-9) / np.where(slope == 0, 1, slope)
    left, right = np.where(slope > 0, crossing, -1).max(axis=1), np.where(slope < 0, crossing, width).min(axis=1)
    span, column = _expand(left, right, width)

    weights = (slope[span] * column[:, None] + start[span]).astype(np.float32)
    pixels, corners = row[span] * width + column, triangles[owner][span]
    if depths is not None:
        weights /= depths.astype(np.float32)[corners]
        nearness = weights @ np.ones(3, np.float32)
        # Positive floats sort as their bits do, so one integer sort orders by pixel and then by nearness.
        order = np.argsort((pixels << 32) + nearness.view(np.int32))
        front = order[np.diff(pixels[order], append=-1) != 0]
        pixels, corners, weights = pixels[front], corners[front], weights[front] / nearness[front, None]
    return Raster(shape, pixels, SurfacePoints(corners, weights))


def _expand(low: FloatArray, high: FloatArray, limit: int) -> tuple[IntArray, IntArray]:
    """Every integer of each range low..high that lies in 0..limit - 1: the range's index, and the integer."""
    first = np.ceil(np.clip(low, 0, limit)).astype(np.int64)
    counts = np.maximum(np.floor(np.clip(high, -1, limit - 1)).astype(np.int64) - first + 1, 0)
    owner = np.repeat(np.arange(len(counts), dtype=np.int64), counts)
    return owner, np.arange(len(owner)) + (first - counts.cumsum() + counts)[owner]
