"""Keeps the lining of the mouth and the sockets from showing through thin lips, lids and throats."""

from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.avatar.rig.anatomy import anatomy_of, key_of
from lifemask.geometry.mesh import distances, edges, vertex_normals
from lifemask.model.morphable import MorphableModel

THINNEST, THINNEST_THROAT = 0.002, 0.006  # metres from the lining to the skin
LIP_REACH, LID_REACH, THROAT_REACH = 0.022, 0.014, 0.025
# Per metre: skin off to one side counts as further out, by this times the distance squared. Less suits a coarser mesh.
ROUNDING, THROAT_ROUNDING = 150, 80
THROAT_AXES = np.array([[1, 0, 0], [0, 0.6, 0.8], [0, -0.8, 0.6]])  # the last points out between chin and neck
FACING = 0.3  # the jaw's sides run along that axis, and would seem to lie in the way
ALONG = np.linspace(0, 1, 5)[:, None, None]


@lru_cache(maxsize=4)
def _walls(model: MorphableModel) -> list[tuple[IntArray, IntArray]]:
    """The lining and the dry skin of the lips, and of each eye's lids."""
    skin, exterior, margins = model.topology.parts["skin"], model.regions["exterior"], model.regions["margins"]
    lids = ((np.r_[eye.upper_lid, eye.lower_lid], LID_REACH) for eye in anatomy_of(model).eyes)
    walls = (
        skin[distances(model.mean[skin], model.mean[line]).min(axis=1) < reach]
        for line, reach in ((anatomy_of(model).lips[1], LIP_REACH), *lids)
    )
    return [(near[exterior[near] == 0], near[exterior[near] > margins[near]]) for near in walls]


@lru_cache(maxsize=4)
def _throat(model: MorphableModel) -> tuple[IntArray, IntArray]:
    """The lining's edges that come near the neck, and the skin under them."""
    skin, mean = model.topology.parts["skin"], model.mean
    lining, neck = skin[model.regions["exterior"][skin] == 0], model.regions["neck"] > 0.5
    lining = lining[distances(mean[lining], mean[neck]).min(axis=1) < THROAT_REACH]
    triangles = model.topology.triangles
    pairs = edges(triangles[np.isin(triangles, lining).any(axis=1)])[0]
    skin = np.flatnonzero(vertex_normals(mean, model.exterior) @ THROAT_AXES[2] > FACING)
    return pairs, skin[distances(mean[skin], mean[lining]).min(axis=1) < 2 * THROAT_REACH]


def _thickness(lining: FloatArray, skin: FloatArray, rounding: float = ROUNDING) -> FloatArray:
    """Along the last axis, from each of (L, 3) points to (S, 3) skin. The square is expanded into one product."""
    (x, y, z), (u, v, w) = lining.T, skin.T
    planes = np.array([-2 * rounding * u, -2 * rounding * v, w + rounding * (u * u + v * v)], np.float32)
    heights = planes.T @ np.array([x, y, np.ones_like(x)], np.float32)
    return heights.min(axis=0) + rounding * (x * x + y * y) - z


def seat_lining(model: MorphableModel, neutral: FloatArray) -> FloatArray:
    seated = neutral.copy()
    for lining, skin in _walls(model):
        seated[lining, 2] -= (THINNEST - _thickness(neutral[lining], neutral[skin])).clip(0)
    return seated - np.outer(_throat_retreats(model, neutral), THROAT_AXES[2])


def _throat_retreats(model: MorphableModel, neutral: FloatArray) -> FloatArray:
    """(V,). The edges here are so long that one can cut the corner under the chin while both ends are deep."""
    (pairs, skin), turned, retreats = _throat(model), neutral @ THROAT_AXES.T, np.zeros(len(neutral))
    points = ALONG * turned[pairs[:, 0]] + (1 - ALONG) * turned[pairs[:, 1]]
    thickness = _thickness(points.reshape(-1, 3), turned[skin], THROAT_ROUNDING).reshape(len(ALONG), -1)
    np.maximum.at(retreats, pairs, THINNEST_THROAT - thickness.min(axis=0)[:, None])
    return retreats


def tuck_lining(model: MorphableModel, neutral: FloatArray, keys: FloatArray) -> None:
    for lining, skin in _walls(model):
        least = np.minimum(_thickness(neutral[lining], neutral[skin]), THINNEST)
        moving = np.array(model.expression_names)[np.abs(keys[skin]).max(axis=(0, 1)) > THINNEST / 4]
        for name in sorted(moving):  # `jawOpen` comes before `mouthClose`, which builds on it
            key = key_of(model, name, keys)
            start = neutral + key_of(model, "jawOpen", keys) if name == "mouthClose" else neutral
            key[lining, 2] -= (least - _thickness(start[lining] + key[lining], start[skin] + key[skin])).clip(0)
