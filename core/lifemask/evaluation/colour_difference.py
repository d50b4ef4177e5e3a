"""How different two colours look."""

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray


def to_lab(pixels: ByteArray) -> FloatArray:
    """(..., 3) sRGB -> CIELAB."""
    return cv2.cvtColor(pixels.reshape(1, -1, 3).astype(np.float32) / 255, cv2.COLOR_RGB2LAB).reshape(pixels.shape)


def ciede2000(one: FloatArray, other: FloatArray) -> FloatArray:
    """Between (..., 3) CIELAB colours (Sharma, Wu and Dalal 2005)."""
    lightness, a, b = np.moveaxis(np.stack(np.broadcast_arrays(one, other)).astype(float), -1, 0)
    a = a * (1.5 - _vividness(np.hypot(a, b).mean(axis=0)) / 2)
    chromas, hues = np.hypot(a, b), np.degrees(np.arctan2(b, a))
    turn = (hues[1] - hues[0] + 180) % 360 - 180
    chroma, hue, from_grey = chromas.mean(axis=0), (hues[0] + turn / 2) % 360, (lightness.mean(axis=0) - 50) ** 2
    waves = (-0.17, 1, -30), (0.24, 2, 0), (0.32, 3, 6), (-0.2, 4, -63)
    ripple = 1 + sum(height * np.cos(np.radians(count * hue + phase)) for height, count, phase in waves)
    by_lightness = (lightness[1] - lightness[0]) / (1 + 0.015 * from_grey / np.sqrt(20 + from_grey))
    by_chroma = (chromas[1] - chromas[0]) / (1 + 0.045 * chroma)
    by_hue = 2 * np.sqrt(chromas.prod(axis=0)) * np.sin(np.radians(turn / 2)) / (1 + 0.015 * chroma * ripple)
    rotation = -2 * _vividness(chroma) * np.sin(np.radians(60 * np.exp(-(((hue - 275) / 25) ** 2))))
    return np.sqrt(by_lightness**2 + by_chroma**2 + by_hue**2 + rotation * by_chroma * by_hue)


def _vividness(chroma: FloatArray) -> FloatArray:
    return np.sqrt(chroma**7 / (chroma**7 + 25.0**7))
