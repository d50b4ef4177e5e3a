"""Turns a known head into meshes like other makers', and measures what becomes of them."""

import numpy as np

from lifemask.geometry.mesh import area_normals, triangulate
from lifemask.geometry.raster import rasterize
from lifemask.geometry.surface import SurfacePoints

SLIT_PIXEL = np.array([0.0003, 0.00005])  # metres, across and down


def shuffled(triangles):
    """The vertices that the triangles use, in a random order, and the triangles among those."""
    used, triangles = np.unique(triangles, return_inverse=True)
    order = np.random.default_rng(0).permutation(len(used))
    return used[order], order.argsort()[triangles.reshape(-1, 3)]


def scanned(vertices, triangles, axis, spacing):
    """A face mask as a turning scanner gives it: one surface, with eyes and lips part of it. Points and triangles."""
    x, y, z = (vertices - axis).T
    around, radii, (height, width) = np.arctan2(x, z), np.hypot(x, z), (int(0.16 / spacing), int(0.2 / spacing))
    places = np.column_stack([(around / 2.4 + 0.5) * width, y / spacing + height / 2])
    raster = rasterize(places, triangles[(np.abs(around) < 2)[triangles].all(axis=1)], (height, width), 5 - radii)
    rows = np.full(height * width, -1)
    rows[raster.pixels] = np.arange(len(raster.pixels))
    grid = rows.reshape(height, width)
    quads = np.dstack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]]).reshape(-1, 4)
    used, triangles = shuffled(triangulate(quads[(quads >= 0).all(axis=1)]))
    return raster.points[used], triangles


def refined(count, triangles, wanted):
    """Splits every edge, and then some triangles, until there are so many vertices. Points and triangles."""
    ends = np.sort(np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=2).reshape(-1, 2), axis=1)
    ends, middles = np.unique(ends, axis=0, return_inverse=True)
    (a, b, c), (ab, bc, ca) = triangles.T, count + middles.reshape(-1, 3).T
    split = np.arange(wanted - count - len(ends))
    centres = count + len(ends) + split
    parts = [(a, ab, ca), (ab, b, bc), (ca, bc, c), (ab[len(split) :], bc[len(split) :], ca[len(split) :])]
    parts += [(one[split], other[split], centres) for one, other in ((ab, bc), (bc, ca), (ca, ab))]
    corners = np.vstack([np.tile(np.arange(count)[:, None], 3), ends[:, [0, 1, 1]], triangles[split]])
    weights = np.repeat([[1, 0, 0], [0.5, 0.5, 0], [1 / 3] * 3], [count, len(ends), len(split)], axis=0)
    return SurfacePoints(corners, weights), np.vstack([np.column_stack(part) for part in parts])


def tallest_gap(vertices, triangles, marks):
    """Metres that these triangles leave uncovered around the marks, seen from the front. Their backs do not count."""
    low, high = marks[:, :2].min(axis=0) - 0.004, marks[:, :2].max(axis=0) + 0.004
    near = (area_normals(vertices, triangles)[:, 2] > 0) & (
        vertices[triangles, 2].max(axis=1) > marks[:, 2].min() - 0.01
    )
    width, height = ((high - low) / SLIT_PIXEL).astype(int)
    raster = rasterize((vertices[:, :2] - low) / SLIT_PIXEL, triangles[near], (height, width), 10 - vertices[:, 2])
    return (raster.paint(np.ones(len(vertices))) == 0).sum(axis=0).max() * SLIT_PIXEL[1]
