"""Finds spectacles, which the network takes for skin."""

import cv2
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.texture.filters import blurred, feathered, grown, longer_than, mean, median, quantile
from lifemask.avatar.texture.zones import zones
from lifemask.geometry.mesh import smoothstep

# Logistic regression on `_level_lines`, from 260 FairFace photos (model-labelled) and 33 of people without glasses.
WEIGHTS, BIAS = np.array([2.9, 3.6, -3.9]), 8.2  # leaning towards glasses, since a frame left in is the worse fault
TINTED, DARK = -0.75, -1.5  # the brightness behind a lens, less the skin's


def glasses(tones: FloatArray, seen: FloatArray) -> FloatArray:
    """(SMOOTH, SMOOTH) 1 on frames and on what their lenses spoil. The `tones` are less the skin's."""
    zone, soft = zones(), blurred(tones, 1.2)
    x, y = zone.x, zone.y
    lenses = quantile(soft[0], seen * (x > 18) * (x < 48) * (y > -16) * (y < -7))
    if WEIGHTS @ _level_lines(soft[0], seen) + BIAS < 0 and lenses > DARK:
        return np.zeros_like(seen)
    reach = (y > -38) * (y < 32 - 0.5 * np.maximum(x - 50, 0)) * (zone.z > -85) * (1 - grown(zone.nostrils, 3))
    # Between lids and brows a frame cannot be told from the face's own lines, so all of that goes.
    covered = (y > -12) * (y < 16)
    marked = np.abs(soft[0] - median(soft[0], 6)) > 0.09
    marked |= (np.hypot(soft[1], soft[2]) > 0.3) | (soft[0] < (-0.3 if lenses < TINTED else -0.6))
    frames = np.maximum(covered, longer_than(grown(marked * reach, 1.5) > 0, 14))
    spared = np.maximum(grown(zone.eyes, 3), grown(zone.brows, 1.5) * smoothstep(10, 14, x)) * (lenses > TINTED)
    return feathered(frames * reach, 3) * (1 - blurred(spared, 1.2))


def _level_lines(brightness: FloatArray, seen: FloatArray) -> FloatArray:
    """Their logarithmic strength on the nose's bridge, on the temples, and for comparison on cheeks and forehead."""
    x, y = zones().x, zones().y
    lines = np.abs(cv2.Sobel(brightness, cv2.CV_32F, 0, 2, scale=1 / 4))
    bridge, arms = (x < 7) & (y > -10) & (y < 16), (x > 54) & (x < 72) & (y > -10) & (y < 14)
    rest = (x < 45) & (y > -75) & (y < -32) | (x < 35) & (y > 32) & (y < 55)
    return np.log(np.array([mean(lines, (seen + 0.01) * where) for where in (bridge, arms, rest)]) + 0.003)
