"""Filters for square (H, W) maps, and for (C, H, W) stacks of them."""

from collections.abc import Callable

import cv2
import numpy as np

from lifemask.arrays import BoolArray, FloatArray

TEXTURE_WIDTH = 400  # millimetres that the texture would span at the face's density
MEDIAN_STEP = 0.02


def texels(millimetres: float, picture: FloatArray) -> float:
    return millimetres * picture.shape[-1] / TEXTURE_WIDTH


def resized(maps: FloatArray, size: int) -> FloatArray:
    method = cv2.INTER_AREA if size < maps.shape[-1] else cv2.INTER_LINEAR
    return _each(lambda one: cv2.resize(one, (size, size), interpolation=method), maps)


def blurred(maps: FloatArray, millimetres: float) -> FloatArray:
    sigma, size = texels(millimetres, maps), maps.shape[-1]
    if sigma > 3:
        return resized(blurred(resized(maps, size // 2), millimetres), size)
    return _each(lambda one: cv2.GaussianBlur(one, (2 * int(2.5 * sigma + 0.5) + 1,) * 2, sigma), maps)


def median(picture: FloatArray, millimetres: float) -> FloatArray:
    """Of values within 2.5 of zero, over a square that reaches this far. It keeps edges and drops spots."""
    levels = cv2.convertScaleAbs(np.maximum(picture / MEDIAN_STEP + 128, 0))
    return (cv2.medianBlur(levels, _width(millimetres, picture)).astype(np.float32) - 128) * MEDIAN_STEP


def grown(mask: FloatArray, millimetres: float) -> FloatArray:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_width(millimetres, mask),) * 2)
    return cv2.dilate(np.asarray(mask, np.float32), disc)


def feathered(mask: FloatArray, millimetres: float) -> FloatArray:
    """1 on the mask, fading out over about twice this distance."""
    return blurred(grown(mask, millimetres), millimetres / 2)


def longer_than(mask: BoolArray, millimetres: float) -> BoolArray:
    """Those connected pieces of the mask."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    long = np.hypot(boxes[:, 2], boxes[:, 3]) > texels(millimetres, mask)
    return mask & long.take(labels.astype(np.int32, copy=False))


def spread(maps: FloatArray, weights: FloatArray, millimetres: float) -> FloatArray:
    """Keeps the values where the weight is 1 and carries them smoothly outwards, to fade to 0 about this far out."""
    known = maps * weights
    if texels(millimetres, maps) < 1:
        return known
    cover = cv2.pyrDown(weights)
    around = spread(_each(cv2.pyrDown, known) / (cover + 1e-6), np.minimum(3 * cover, 1), millimetres)
    return known + (1 - weights) * _each(cv2.pyrUp, around)


def mixed(under: FloatArray, over: FloatArray | float, cover: FloatArray) -> FloatArray:
    return under + cover * (over - under)


def mirrored(maps: FloatArray) -> FloatArray:
    return _each(lambda one: cv2.flip(one, 1), maps)


def mean(maps: FloatArray, weights: FloatArray) -> FloatArray:
    """(C,) or (); 0 without any weight."""
    return maps.reshape(*maps.shape[: -weights.ndim], -1) @ weights.ravel() / (weights.sum() + 1e-6)


def quantile(values: FloatArray, weights: FloatArray, share: float = 0.5) -> FloatArray:
    """(C,) or (), from a few thousand of the samples that have weight; 0 if none has."""
    chosen = np.flatnonzero(weights > 0.02)
    chosen = chosen[:: len(chosen) // 3000 + 1]
    rows, kinds = values.reshape(-1, weights.size)[:, chosen], values.shape[: -weights.ndim]
    if not len(chosen):
        return np.zeros(kinds, np.float32)
    order = rows.argsort(axis=1)
    sums = weights.ravel()[chosen][order].cumsum(axis=1)
    each = np.arange(len(rows))
    return rows[each, order[each, (sums >= share * sums[:, -1:]).argmax(axis=1)]].reshape(kinds)


def _width(reach: float, picture: FloatArray) -> int:
    return 2 * max(round(texels(reach, picture)), 1) + 1


def _each(function: Callable[[FloatArray], FloatArray], maps: FloatArray) -> FloatArray:
    return function(maps) if maps.ndim == 2 else np.stack([function(one) for one in maps])
