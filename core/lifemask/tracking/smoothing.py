"""Smooths curves over uneven times, looking both ways, so that nothing lags (Whittaker's smoother)."""

import numpy as np
from scipy.linalg import solveh_banded

from lifemask.arrays import BoolArray, FloatArray

# Hertz at which half of a motion is left, by the start of a key's name.
CUTOFFS = {"eyeBlink": 16.0, "eyeLook": 7.0, "jawOpen": 9.0, "mouth": 7.0, "head": 4.0}
OTHER_CUTOFF = 4.0
LEAST_INTERVAL = 1e-3  # seconds


def smooth(times: FloatArray, seen: BoolArray, rows: FloatArray, names: tuple[str, ...]) -> FloatArray:
    """The (N, C) rows of the frames that were seen, with each unbroken run smoothed on its own."""
    cutoffs = np.array(
        [next((CUTOFFS[key] for key in CUTOFFS if name.startswith(key)), OTHER_CUTOFF) for name in names]
    )
    frames, smoothed = np.flatnonzero(seen), rows.copy()
    breaks = np.flatnonzero(np.diff(frames) > 1) + 1
    for run, values in zip(np.split(frames, breaks), np.split(smoothed, breaks), strict=True):
        for cutoff in np.unique(cutoffs) if len(run) > 2 else ():
            values[:, cutoffs == cutoff] = _low_pass(times[run], values[:, cutoffs == cutoff], cutoff)
    return smoothed


def _low_pass(times: FloatArray, values: FloatArray, cutoff: float) -> FloatArray:
    """Minimises the integral of (x - values)^2 + x''^2 / (2 pi cutoff)^4."""
    steps = np.diff(times).clip(LEAST_INTERVAL)
    spans = np.r_[steps[0], steps[:-1] + steps[1:], steps[-1]] / 2
    bend = np.array([1 / steps[:-1], -1 / steps[:-1] - 1 / steps[1:], 1 / steps[1:]])
    bend /= np.sqrt(spans[1:-1]) * (2 * np.pi * cutoff) ** 2
    bands = np.zeros((3, len(times)))
    bands[0] = spans
    for row, column in zip(*np.tril_indices(3), strict=True):
        bands[row - column, column : column + len(times) - 2] += bend[row] * bend[column]
    return solveh_banded(bands, spans[:, None] * values, lower=True)
