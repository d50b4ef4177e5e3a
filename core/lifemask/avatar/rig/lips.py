"""Makes `mouthClose` seal the lips over an open jaw, and keeps their lining from showing through thin ones."""

from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.avatar.rig.anatomy import key_of
from lifemask.geometry.mesh import distances, edges, squared_distances
from lifemask.geometry.warp import closeness
from lifemask.model.morphable import MorphableModel

OVERLAP = 0.0008  # metres by which sealed lips press into each other
SPREAD = 0.006
THINNEST = 0.002  # from the lining to the skin in front of it
ROUNDING = 150  # per metre: skin this far to one side counts as further forward by this times the distance squared


@lru_cache(maxsize=4)
def lip_lines(model: MorphableModel) -> tuple[IntArray, IntArray]:
    """Where the upper and the lower lip touch: the outer loop of their wet edges. Both hold the corners."""
    pairs, wet = edges(model.exterior)[0], model.regions["margins"] > 0
    loop = np.intersect1d(pairs[wet[pairs].sum(axis=1) == 1], np.flatnonzero(wet))
    loop = loop[model.mean[loop, 1] < model.face_centre[1]]
    corners = loop[[model.mean[loop, 0].argmin(), model.mean[loop, 0].argmax()]]
    drop = -key_of(model, "jawOpen")[:, 1]
    lower = drop[loop] > drop[corners].mean()
    return np.union1d(loop[~lower], corners), np.union1d(loop[lower], corners)


@lru_cache(maxsize=4)
def _followers(model: MorphableModel, lip: int) -> FloatArray:
    """(V, L) how the skin goes with each vertex of one lip's line. Measured with the lips apart."""
    apart, skin = model.mean + key_of(model, "jawOpen"), model.topology.parts["skin"]
    near = np.zeros((len(apart), len(line := lip_lines(model)[lip])), np.float32)
    near[skin] = closeness(apart[skin], apart[line], SPREAD)
    sharp = near**4  # keeps the line's own vertices from averaging their neighbours' gaps
    return np.where(near > 1e-3, sharp / np.maximum(sharp.sum(axis=1, keepdims=True), 1e-30), 0) * near.max(axis=1)[:, None]


def seal_lips(model: MorphableModel, neutral: FloatArray, keys: FloatArray) -> None:
    """Each lip goes half of the way that is left."""
    close, lines = key_of(model, "mouthClose", keys), lip_lines(model)
    x, y, _ = (neutral + key_of(model, "jawOpen", keys) + close).T
    for lip, sign in enumerate((-1, 1)):
        own, other = lines[lip], lines[1 - lip][x[lines[1 - lip]].argsort()]
        gaps = sign * (np.interp(x[own], x[other], y[other]) - y[own]) + OVERLAP
        close[:, 1] += _followers(model, lip) @ (sign * gaps.clip(0) / 2 * ~np.isin(own, other)).astype(np.float32)


@lru_cache(maxsize=4)
def _lip_walls(model: MorphableModel) -> tuple[IntArray, IntArray]:
    """The lining and the dry skin around the mouth."""
    skin, regions = model.topology.parts["skin"], model.regions
    near = skin[distances(model.mean[skin], model.mean[lip_lines(model)[1]]).min(axis=1) < 0.022]
    return near[regions["exterior"][near] == 0], near[regions["exterior"][near] > regions["margins"][near]]


def _thickness(lining: FloatArray, skin: FloatArray) -> FloatArray:
    return (skin[:, 2] + ROUNDING * squared_distances(lining[:, :2], skin[:, :2])).min(axis=1) - lining[:, 2]


def seat_lining(model: MorphableModel, neutral: FloatArray) -> FloatArray:
    (lining, skin), seated = _lip_walls(model), neutral.copy()
    seated[lining, 2] -= (THINNEST - _thickness(neutral[lining], neutral[skin])).clip(0)
    return seated


def tuck_lining(model: MorphableModel, neutral: FloatArray, keys: FloatArray) -> None:
    lining, skin = _lip_walls(model)
    least = np.minimum(_thickness(neutral[lining], neutral[skin]), THINNEST)
    for name in sorted(model.expression_names):  # `jawOpen` comes before `mouthClose`, which builds on it
        if (key := key_of(model, name, keys))[skin].any():
            start = neutral + key_of(model, "jawOpen", keys) if name == "mouthClose" else neutral
            key[lining, 2] -= (least - _thickness(start[lining] + key[lining], start[skin] + key[skin])).clip(0)
