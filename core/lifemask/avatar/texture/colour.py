"""Colour spaces. Channels come first, since NumPy is slow over a short last axis.

A `tone` is the logarithm of a linear colour, as brightness, redness and yellowness. Light adds to it.
"""

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray

LUMA = np.array([0.3, 0.59, 0.11], np.float32)
BLACK = 0.002  # added before the logarithm, so that noise in the dark does not swell
_TO_TONES = np.array([LUMA, [1, -1, 0], [0, 1, -1]], np.float32)
_FROM_TONES = np.linalg.inv(_TO_TONES)


def decoded(srgb: FloatArray) -> FloatArray:
    """sRGB from 0 to 1 -> linear."""
    return np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4).astype(np.float32)


_LEVELS = decoded(np.arange(256) / 255)
_STEPS = 8191
_ENCODED = np.interp(np.arange(_STEPS + 1) / _STEPS, _LEVELS, np.arange(256)).round().astype(np.uint8)


def to_linear(pixels: ByteArray) -> FloatArray:
    """(..., 3) sRGB -> (3, ...)."""
    return _LEVELS.take(np.moveaxis(pixels, -1, 0))


def to_pixels(linear: FloatArray) -> ByteArray:
    """(3, H, W) -> (H, W, 3) sRGB."""
    return cv2.merge(list(_ENCODED.take((linear * _STEPS + 0.5).astype(np.int32), mode="clip")))


def to_tones(linear: FloatArray) -> FloatArray:
    return np.tensordot(_TO_TONES, np.log(linear + BLACK), 1)


def from_tones(tones: FloatArray) -> FloatArray:
    return np.exp(np.tensordot(_FROM_TONES, tones, 1)) - BLACK


def flat(colour: FloatArray) -> FloatArray:
    """One colour, shaped to combine with pictures."""
    return np.asarray(colour, np.float32)[:, None, None]
