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
    # Corners run along the first axis throughout, since NumPy is slow over a short last one.
    x, y = (np.ascontiguousarray(axis - 0.5).take(triangles.T) for axis in positions.T)
    # Barycentric weight i is the plane slope_x[i] * x + slope_y[i] * y + constant[i].
    after, before = [1, 2, 0], [2, 0, 1]
    constant = x[after] * y[before] - x[before] * y[after]
    area = constant.sum(axis=0)
    solid = np.abs(area) > 1e-9
    planes = np.stack([y[after] - y[before], x[before] - x[after], constant]) / np.where(solid, area, 1)

    owner, row = _expand(y.min(axis=0), np.where(solid, y.max(axis=0), -1), height)
    slope, slope_y, start = planes.take(owner, axis=2)
    start += slope_y * row
    crossing = -(start + 1e-9) / (slope + (slope == 0))
    left, right = np.where(slope > 0, crossing, -1).max(axis=0), np.where(slope < 0, crossing, width).min(axis=0)
    span, column = _expand(left, right, width)

    weights = (slope.take(span, axis=1) * column + start.take(span, axis=1)).astype(np.float32)
    pixels, owner = (row * width).take(span) + column, owner.take(span)
    if depths is not None:
        weights /= depths.astype(np.float32).take(triangles.T).take(owner, axis=1)
        nearness = weights.sum(axis=0)
        nearest = np.zeros(height * width, np.float32)
        np.maximum.at(nearest, pixels, nearness)
        winner = np.full(height * width, -1, np.int32)
        front = np.flatnonzero(nearness == nearest.take(pixels))
        winner[pixels.take(front)] = front  # on a shared edge, one of the two
        pixels = np.flatnonzero(winner >= 0)
        won = winner.take(pixels)
        owner, weights = owner.take(won), weights.take(won, axis=1) / nearness.take(won)
    return Raster(shape, pixels, SurfacePoints(triangles.take(owner, axis=0), np.ascontiguousarray(weights.T)))


def _expand(low: FloatArray, high: FloatArray, limit: int) -> tuple[IntArray, IntArray]:
    """Every integer of each range low..high that lies in 0..limit - 1: the range's index, and the integer."""
    first = np.ceil(np.clip(low, 0, limit)).astype(np.int64)
    counts = np.maximum(np.floor(np.clip(high, -1, limit - 1)).astype(np.int64) - first + 1, 0)
    owner = np.repeat(np.arange(len(counts), dtype=np.int64), counts)
    return owner, np.arange(len(owner)) + (first - counts.cumsum() + counts)[owner]
