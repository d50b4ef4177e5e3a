"""Contact sheets of samples with their labels drawn."""

from collections.abc import Sequence

import cv2
import numpy as np

from lifemask.arrays import ByteArray
from lifemask.training.data.sample import FACIAL_HAIR, OTHER, SCALP_HAIR, SKIN, SUBPIXEL_BITS, Sample

TILE, COLUMNS = 256, 8
TINTS = {SKIN: (255, 170, 120), FACIAL_HAIR: (255, 0, 0), SCALP_HAIR: (255, 255, 0), OTHER: (0, 60, 255)}


def draw_sheet(samples: Sequence[Sample]) -> ByteArray:
    """Each sample twice: with its points, and with its materials (grey where open) and boundaries."""
    tiles = [cv2.resize(picture, (TILE, TILE)) for sample in samples for picture in _draw(sample)]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % COLUMNS)
    return np.vstack([np.hstack(tiles[start : start + COLUMNS]) for start in range(0, len(tiles), COLUMNS)])


def _draw(sample: Sample) -> tuple[ByteArray, ByteArray]:
    dotted = sample.picture
    palette = np.array([TINTS.get(bits, (128, 128, 128)) for bits in range(16)], np.uint8)
    tinted = dotted // 2 + palette[sample.materials] // 2
    ends = sample.segments[:, 1:].reshape(-1, 2, 2).astype(np.int32) - 2 ** (SUBPIXEL_BITS - 1)
    cv2.polylines(tinted, list(ends), False, (255, 255, 255), 1, cv2.LINE_AA, SUBPIXEL_BITS)
    for x, y in sample.marks[:, :2].astype(int).tolist():
        cv2.circle(dotted, (x, y), 1, (0, 255, 0), cv2.FILLED)
    return dotted, tinted
