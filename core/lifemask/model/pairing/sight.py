"""What can be seen of a head from outside."""

import numpy as np

from lifemask.arrays import BoolArray, FloatArray, IntArray
from lifemask.geometry.mesh import area_normals, unit
from lifemask.geometry.raster import rasterize
from lifemask.geometry.rigid import rotation_from_vector

# Turns of the head about X and Y, in radians.
TURNS = ((0, 0), (0, 0.9), (0, -0.9), (0, 1.8), (0, -1.8), (0, np.pi), (1.2, 0), (-0.6, 0))
PIXEL, DEPTH_TOLERANCE = 0.0007, 0.001  # metres
LEAST_FACING = 0.3
FAR = 10.0  # so that the rasteriser's perspective vanishes


def fronts(vertices: FloatArray, triangles: IntArray, places: FloatArray, pixel: float = PIXEL) -> FloatArray:
    """The surface's greatest z at the x and y of (P, 3) places; -inf where it has none."""
    corner = places[:, :2].min(axis=0)
    columns, rows = ((places[:, :2] - corner) / pixel).astype(int).T
    shape = rows.max() + 1, columns.max() + 1
    raster = rasterize((vertices[:, :2] - corner) / pixel, triangles, shape, FAR - vertices[:, 2])
    return raster.paint(vertices[:, 2], -np.inf)[rows, columns]


def in_sight(vertices: FloatArray, triangles: IntArray) -> BoolArray:
    """(T,) leaves out sockets, the inside of the mouth and the backs of the eyes."""
    seen = np.zeros(len(triangles), bool)
    for turn in TURNS:
        turned = vertices @ rotation_from_vector(np.array([*turn, 0.0])).T
        middles, facing = turned[triangles].mean(axis=1), unit(area_normals(turned, triangles))[:, 2]
        seen |= (facing > LEAST_FACING) & (middles[:, 2] > fronts(turned, triangles, middles) - DEPTH_TOLERANCE)
    return seen
