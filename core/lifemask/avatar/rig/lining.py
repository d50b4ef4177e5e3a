"""Keeps the lining of the mouth and the sockets from showing through thin lips, lids and throats."""

from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.avatar.rig.anatomy import anatomy_of, key_of
from lifemask.geometry.mesh import distances, dot, squared_distances
from lifemask.geometry.nearest import Surface
from lifemask.model.morphable import MorphableModel

THINNEST, THINNEST_THROAT = 0.002, 0.006  # metres from the lining to the skin
LIP_REACH, LID_REACH, THROAT_REACH = 0.022, 0.014, 0.025
ROUNDING = 150  # per metre: skin off to one side counts as further forward, by this times the distance squared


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
    """The lining's vertices that come near the neck, and the triangles of the skin over them."""
    skin, mean = model.topology.parts["skin"], model.mean
    lining, neck = skin[model.regions["exterior"][skin] == 0], model.regions["neck"] > 0.5
    lining = lining[distances(mean[lining], mean[neck]).min(axis=1) < THROAT_REACH]
    return lining, model.exterior[distances(mean[model.exterior[:, 0]], mean[lining]).min(axis=1) < 2 * THROAT_REACH]


def _thickness(lining: FloatArray, skin: FloatArray) -> FloatArray:
    return (skin[:, 2] + ROUNDING * squared_distances(lining[:, :2], skin[:, :2])).min(axis=1) - lining[:, 2]


def seat_lining(model: MorphableModel, neutral: FloatArray) -> FloatArray:
    (lining, skin), (throat, triangles), seated = _walls(model)[0], _throat(model), neutral.copy()
    seated[lining, 2] -= (THINNEST - _thickness(neutral[lining], neutral[skin])).clip(0)
    nearest, normals = Surface(neutral, triangles).nearest(neutral[throat])
    seated[throat] -= normals * (THINNEST_THROAT - dot(nearest.on(neutral) - neutral[throat], normals)).clip(0)[:, None]
    return seated


def tuck_lining(model: MorphableModel, neutral: FloatArray, keys: FloatArray) -> None:
    for lining, skin in _walls(model):
        least = np.minimum(_thickness(neutral[lining], neutral[skin]), THINNEST)
        moving = np.array(model.expression_names)[np.abs(keys[skin]).max(axis=(0, 1)) > THINNEST / 4]
        for name in sorted(moving):  # `jawOpen` comes before `mouthClose`, which builds on it
            key = key_of(model, name, keys)
            start = neutral + key_of(model, "jawOpen", keys) if name == "mouthClose" else neutral
            key[lining, 2] -= (least - _thickness(start[lining] + key[lining], start[skin] + key[skin])).clip(0)
