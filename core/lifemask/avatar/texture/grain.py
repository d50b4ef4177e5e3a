"""Seeded patterns for what no photo shows: the skin's mottling and pores, and strands of hair."""

from functools import cache, lru_cache

import cv2
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.texture.detail import Detail, as_detail
from lifemask.avatar.texture.filters import blurred, resized
from lifemask.avatar.texture.layout import COARSE, skin_painter
from lifemask.geometry.mesh import unit
from lifemask.model.storage import embedded_model

TILES = 8  # across the texture
CROWN, SKULL = np.array([0, 0.8, -0.6]), np.array([0, 0.17, 0.05])  # whence hair flows, from the skull's middle
STRAND_SIZE = 1024
FULL_STRENGTH = 0.2  # the patterns' spread, as detail


@cache
def mottling() -> FloatArray:
    """(COARSE, COARSE) with a spread of 1."""
    noise = _noise(1, (COARSE, COARSE))
    bands = [_standard(blurred(noise, width)) for width in (0.6, 1.5, 4)]
    return _standard(np.tensordot(np.array([1, 0.7, 0.5], np.float32), bands, 1))


@lru_cache(maxsize=2)
def pores(size: int) -> Detail:
    """Pits about a millimetre apart; a small texture averages them away."""
    pits = -np.maximum(_standard(cv2.GaussianBlur(_noise(2, (256, 256)), (0, 0), 1.1)), -0.3)
    tile = resized(FULL_STRENGTH * _standard(pits), -(-size // TILES))
    return np.tile(as_detail(tile, len(tile)), (TILES, TILES))[:size, :size].copy()


@lru_cache(maxsize=2)
def strands(size: int) -> Detail:
    return as_detail(FULL_STRENGTH * resized(combed(), min(size, STRAND_SIZE)), size)


@cache
def combed() -> FloatArray:
    """(STRAND_SIZE, STRAND_SIZE) streaks that run from the crown, with a spread of 1. They meet across the seam."""
    outward = unit(embedded_model().mean - SKULL)
    across, forward, up = skin_painter(COARSE)(
        np.stack([outward[:, 0], outward @ np.cross([1, 0, 0], CROWN), outward @ CROWN])
    )
    around, down = np.arctan2(np.abs(across), forward), np.arccos(up.clip(-1, 1))
    around += 0.012 * _standard(blurred(_noise(3, around.shape), 8))
    noise = _noise(4, (96, 1024))
    locks = _standard(noise + 1.5 * cv2.GaussianBlur(noise, (0, 0), 3, sigmaY=0.5))
    x, y = resized(around * 200 + 8, STRAND_SIZE), resized(down * 14, STRAND_SIZE)
    y[:, STRAND_SIZE // 2 :] += 48
    return _standard(cv2.remap(locks, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT))


def _noise(seed: int, shape: tuple[int, ...]) -> FloatArray:
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def _standard(values: FloatArray) -> FloatArray:
    return (values - values.mean()) / values.std()
