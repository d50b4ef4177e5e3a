"""The texture's layout, which every model shares: the outer skin as one island, under a shelf with all the rest."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.sparse import csr_matrix

from lifemask.arrays import BoolArray, FloatArray
from lifemask.avatar.atlas import partial_atlas
from lifemask.geometry.raster import Raster
from lifemask.model.storage import embedded_model
from lifemask.perception.crop import sample

# Colour is worked out at COARSE and masks and light at SMOOTH; only fine brightness needs the full size.
COARSE, SMOOTH = 512, 256
SHELF_SIZE, SHELF_SHARE = 1024, 0.14


@dataclass(frozen=True)
class Painter:
    shape: tuple[int, int]
    weights: csr_matrix  # (texels, V); several times as fast as Raster.paint

    @classmethod
    def of(cls, raster: Raster) -> "Painter":
        corners, weights = raster.points.corners.ravel(), raster.points.weights.ravel()
        shape = len(raster.points), len(embedded_model().mean)
        return cls(raster.shape, csr_matrix((weights, corners, np.arange(0, len(corners) + 1, 3)), shape))

    def __call__(self, values: FloatArray) -> FloatArray:
        """(..., V) -> (..., H, W)."""
        painted = self.weights @ np.ascontiguousarray(values.T, np.float32)
        return np.ascontiguousarray(painted.T).reshape(*values.shape[:-1], *self.shape)


@cache
def skin_painter(size: int) -> Painter:
    """The outer skin, carried on over the whole square."""
    return Painter.of(partial_atlas(embedded_model().topology, _outer_quads(), size, size))


@cache
def shelf_painter() -> Painter:
    return Painter.of(partial_atlas(embedded_model().topology, ~_outer_quads(), SHELF_SIZE, shelf_rows(SHELF_SIZE)))


def shelf_rows(size: int) -> int:
    return round(SHELF_SHARE * size)


@cache
def vertex_places() -> FloatArray:
    """(V, 2) where the outer skin's vertices lie, from 0 to 1, right and down."""
    model, outer = embedded_model(), _outer_quads()
    places = np.zeros((len(model.mean), 2), np.float32)
    places[model.topology.quads[outer]] = model.topology.uvs[outer] * [1, -1] + [0, 1]
    return places


def at_vertices(maps: FloatArray) -> FloatArray:
    """(C, H, W) -> (C, V)."""
    return np.vstack([sample(one, vertex_places()[None]) for one in maps])


def _outer_quads() -> BoolArray:
    return embedded_model().topology.uvs[..., 1].max(axis=1) < 1 - SHELF_SHARE
