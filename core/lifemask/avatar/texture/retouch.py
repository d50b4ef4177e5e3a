"""Evens out what belongs to the moment of the photo and is too small for `delight`: highlights, and a smile's folds."""

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.texture.colour import flat
from lifemask.avatar.texture.cover import Cover
from lifemask.avatar.texture.filters import blurred, feathered, mixed, quantile, resized
from lifemask.avatar.texture.layout import COARSE, SMOOTH
from lifemask.avatar.texture.pigments import LIGHTEST_LIPS
from lifemask.avatar.texture.zones import zones
from lifemask.geometry.mesh import smoothstep
from lifemask.model.morphable import MorphableModel
from lifemask.perception.landmark_sets import OUTER_EYE_CORNERS, OUTER_LIPS, among_features

# Logarithms: the most that is left of a highlight, and by how much single hairs may be lighter than their median.
GLEAM, FAIR_STRANDS = 0.08, 0.9
FOLDS_KEPT = 0.3


def retouched(
    tones: FloatArray, cover: Cover, skin: FloatArray, hair: FloatArray, folds: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The (3, COARSE, COARSE) tones, and the share of each texel that has given way to its usual colour."""
    zone = zones()
    lips = quantile(resized(tones, SMOOTH), cover.trust * zone.lips)
    lips[0] = min(lips[0], LIGHTEST_LIPS - skin[0])
    usual = flat(lips) * blurred(zone.lips, 1.2) ** 2 + flat(hair) * (1 - feathered(1 - cover.hair, 7))
    # Only hair is much paler than the skin around it.
    ceiling = np.maximum(cover.hair * max(hair[0] + FAIR_STRANDS, 0), cover.beard * (1.5 * cover.palest + 0.1))
    headroom = mixed(np.maximum(blurred(ceiling, 1.5) - usual[0], 0), 0.1, zone.lips)
    usual, headroom = resized(usual, COARSE), resized(headroom, COARSE)
    beyond = np.maximum(blurred(tones[0] - usual[0], 0.7) - headroom, 0)
    shine = beyond * (1 - GLEAM / np.sqrt(GLEAM**2 + beyond**2)) / (beyond + headroom + 1e-4)
    share = np.maximum(shine, (1 - FOLDS_KEPT) * resized(folds, COARSE) * smoothstep(0, -0.1, tones[0]))
    return mixed(tones, usual, share), share


def smile(model: MorphableModel, surface: FloatArray) -> FloatArray:
    """0..1, by how wide the mouth is for the eyes."""
    corners = model.dense[among_features(np.r_[OUTER_LIPS[[0, 10]], OUTER_EYE_CORNERS])]
    mouth, eyes = np.linalg.norm(np.diff(corners.on(surface), axis=0)[::2], axis=1)
    return smoothstep(0.6, 0.67, mouth / eyes)
