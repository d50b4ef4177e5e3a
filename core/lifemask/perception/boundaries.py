"""Soft boundary heatmaps thinned to hard edges (Ding and Mok 2024, algorithm 1), placed between pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.perception.crop import Crop, sample

THRESHOLD = 0.2
UPSAMPLING = 3


@dataclass(frozen=True)
class Ridge:
    """The crest of one heatmap. Its first point, of height 0, stands for none."""

    crop: Crop
    pixels: FloatArray  # (M, 2) in the photo
    heights: FloatArray  # (M,) of the heatmap; near 1 where the network is sure of the place
    beside: FloatArray  # over the crop, the number of a point that lies in or next to each cell

    def near(self, pixels: FloatArray) -> IntArray:
        """(rows, columns, 2) pixels -> the point beside each."""
        return sample(self.beside, self.crop.from_photo(pixels), cv2.INTER_NEAREST).astype(np.intp)


def find_ridge(heatmap: FloatArray, crop: Crop) -> Ridge:
    size = UPSAMPLING * len(heatmap)
    places, heights = thin(cv2.resize(heatmap, (size, size), interpolation=cv2.INTER_CUBIC))
    beside, (columns, rows) = np.zeros((size, size), np.float32), places.astype(np.intp).clip(0, size - 1).T
    beside[rows, columns] = np.arange(1, len(places) + 1)
    pixels = crop.to_photo(np.pad(places, ((1, 0), (0, 0))) / size)
    return Ridge(crop, pixels, np.pad(heights, (1, 0)), cv2.dilate(beside, np.ones((3, 3), np.uint8)))


def thin(heatmap: FloatArray) -> tuple[FloatArray, FloatArray]:
    """(M, 2) positions and the heights of the peaks along rows and along columns."""
    (by_row, row_heights), (by_column, column_heights) = _row_peaks(heatmap), _row_peaks(cv2.transpose(heatmap))
    return np.vstack([by_row, by_column[:, ::-1]]), np.r_[row_heights, column_heights]


def _row_peaks(heatmap: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The highest pixel of each run above the threshold."""
    flat, width = np.pad(heatmap, 1).ravel(), heatmap.shape[1] + 2
    above = np.flatnonzero(flat > THRESHOLD)
    if not len(above):
        return np.zeros((0, 2)), np.zeros(0)
    opens, values = np.diff(above, prepend=-1) > 1, flat[above]
    peaks = above[values == np.maximum.reduceat(values, np.flatnonzero(opens))[opens.cumsum() - 1]]
    bend, other_bend = (2 * flat[peaks] - flat[peaks - step] - flat[peaks + step] for step in (1, width))
    # A row that runs along the boundary peaks anywhere, even beside it, so that stretch is left to the columns.
    crossing = bend > np.maximum(0.7 * other_bend, 0)
    crossing &= flat[peaks] > 0.8 * np.maximum(flat[peaks - width], flat[peaks + width])
    peaks, bend = peaks[crossing], bend[crossing]
    rows, columns = np.divmod(peaks, width)
    return np.column_stack([columns + (flat[peaks + 1] - flat[peaks - 1]) / (2 * bend), rows]) - 0.5, flat[peaks]
