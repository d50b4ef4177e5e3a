"""Finds what lies over the skin and passes the network as skin: collars, hands, microphones, strands of hair."""

import cv2
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.texture.filters import (
    blurred,
    feathered,
    grown,
    longer_than,
    median,
    mirrored,
    mixed,
    quantile,
    resized,
)
from lifemask.avatar.texture.layout import SMOOTH
from lifemask.avatar.texture.projection import Projection
from lifemask.avatar.texture.zones import zones
from lifemask.geometry.mesh import smoothstep


def uncovered(projection: Projection) -> FloatArray:
    """(SMOOTH, SMOOTH) where the network sees the head itself, and not the background, clothes or loose hair."""
    zone = zones()
    loose = smoothstep(0.25, 0.6, projection.hair) * (1 - zone.fringe) * (1 - zone.beard * zone.face)
    return projection.visible * (1 - feathered(np.maximum(loose, smoothstep(0.2, 0.55, projection.foreign)), 2))


def teeth_and_whites(tones: FloatArray, seen: FloatArray) -> FloatArray:
    """Next to the mouth, what is less red than the lips or as dark as a gap; next to an eye, what is pale and grey."""
    zone, (brightness, redness, _) = zones(), tones
    lips, rims = quantile(tones, seen * zone.lips, 0.6), grown(zone.margins, 3)
    teeth = (redness < lips[1] - 0.2) & (brightness > lips[0]) | (brightness < lips[0] - 1)
    whites = (redness < -0.2) & (brightness > -0.5)
    return feathered(rims * np.maximum(teeth * zone.lips, whites * grown(zone.eyes, 1.5)), 1.5)


def occluders(
    tones: FloatArray, seen: FloatArray, hair: FloatArray, beard: FloatArray, directness: FloatArray
) -> FloatArray:
    """(SMOOTH, SMOOTH) 1 where the `tones`, which are less the skin's, cannot be the head's own."""
    zone = zones()
    brightness, redness, yellowness = blurred(tones, 1.2)
    plain = (1 - zone.features) * (1 - hair)
    # Little is lost off the face and at its rim, and that is where collars and the background intrude.
    strict = np.maximum(1 - zone.face, smoothstep(0.55, 0.3, directness))
    hue = np.hypot(redness - 0.15 * zone.ears, yellowness) / (0.6 - 0.3 * strict + 0.4 * beard)
    dark = -brightness / (1.5 - 0.75 * strict + 0.5 * zone.ears) * (1 - beard * (0.6 + 0.4 * zone.face))
    pale = brightness / (1.3 - 0.7 * strict + 0.5 * beard)
    line = (median(brightness, 6) - brightness) * strict * (1 - beard) * (1 - zone.ears) / 0.15
    odd = longer_than(np.max([hue, dark, pale, line], axis=0) * plain * (seen > 0.05) > 1, 15)
    return feathered(odd | _lopsided(brightness, seen, plain, beard), 4)


def loose_hairs(projection: Projection, own_hair: FloatArray) -> FloatArray:
    """(SMOOTH, SMOOTH) 1 around thin dark lines off the face. On the face, they cannot be told from wrinkles."""
    zone, grey = zones(), cv2.cvtColor(projection.picture, cv2.COLOR_RGB2GRAY)
    depth = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((5, 5), np.uint8))
    lines = resized(longer_than(depth > 4 + grey // 9, 8).astype(np.float32), SMOOTH) > 0.2
    return feathered(lines * (np.max([zone.face, grown(zone.ears, 2), own_hair], axis=0) < 0.3), 4)


def _lopsided(brightness: FloatArray, seen: FloatArray, plain: FloatArray, beard: FloatArray) -> FloatArray:
    """Long, strong edges on plain skin that the other side of the face does not have."""
    edges = np.maximum(blurred(brightness, 4) - brightness, 0)  # their dark side, or a mole would have a long halo
    usual = 0.1 + 0.15 * np.maximum(beard, zones().ears)
    opposite = mixed(usual, mirrored(grown(edges, 6)), mirrored(seen))
    excess = (edges - 1.3 * opposite) * (1 - grown(1 - plain, 3)) * (seen > 0.3)
    return longer_than(grown(excess > 0.12, 1.5) > 0, 24)
