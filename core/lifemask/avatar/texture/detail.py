"""Brightness at the texture's full size, as signed bytes: 128ths by which a texel is above its surroundings.

Floats of that size would take most of the baking time.
"""

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray, IntArray
from lifemask.avatar.texture.filters import resized

Detail = IntArray
UNIT = 128
FLOOR = 8  # added to each level, so that noise in the dark does not swell


def detail_between(fine: ByteArray, coarse: ByteArray) -> Detail:
    lifted = np.minimum(np.arange(256) + FLOOR, 255).astype(np.uint8)
    return from_bytes(cv2.divide(cv2.LUT(fine, lifted), cv2.LUT(coarse, lifted), scale=UNIT))


def with_detail(picture: ByteArray, detail: Detail) -> ByteArray:
    """The (H, W, 3) picture at the detail's size."""
    return cv2.multiply(cv2.resize(picture, detail.shape), cv2.merge([to_bytes(detail)] * 3), scale=1 / UNIT)


def as_detail(shares: FloatArray, size: int) -> Detail:
    return from_bytes(resized((UNIT * shares + UNIT + 0.5).clip(0, 255).astype(np.uint8), size))


def faded(detail: Detail, weights: FloatArray) -> Detail:
    """Times a smaller map of weights from 0 to 1."""
    levels = resized(cv2.convertScaleAbs(weights.clip(0, 1), alpha=127), len(detail)).view(np.int8)
    return cv2.multiply(detail, levels, scale=1 / 127)


def to_bytes(detail: Detail) -> ByteArray:
    return detail.view(np.uint8) ^ np.uint8(UNIT)


def from_bytes(levels: ByteArray) -> Detail:
    return (levels ^ np.uint8(UNIT)).view(np.int8)
