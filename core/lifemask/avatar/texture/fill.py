"""Paints what no photo shows, in the person's own colours."""

from dataclasses import dataclass

import cv2
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.texture.colour import flat
from lifemask.avatar.texture.detail import Detail, faded
from lifemask.avatar.texture.filters import blurred, feathered, grown, mean, mixed, quantile, resized, spread
from lifemask.avatar.texture.grain import combed, mottling, pores, strands
from lifemask.avatar.texture.hair import thickness
from lifemask.avatar.texture.layer import Layer
from lifemask.avatar.texture.layout import COARSE, SMOOTH
from lifemask.avatar.texture.pigments import as_hair
from lifemask.avatar.texture.zones import zones
from lifemask.geometry.mesh import smoothstep

# Tones less the skin's.
LIPS, LIDS, EARS, NOSTRILS, BROWS = np.array(
    [(-0.4, 0.35, -0.15), (-0.55, 0.1, 0), (-0.08, 0.1, 0), (-0.5, 0.15, 0), (-1.1, -0.1, 0)], np.float32
)
MOTTLING = np.array([1, -0.45, -0.1])  # where skin is darker, it is redder
REACH = 14  # millimetres over which the photos' colours fade into the painted ones


@dataclass(frozen=True)
class Skin:
    tones: FloatArray  # (3, COARSE, COARSE) less the skin's
    detail: Detail
    hairy: FloatArray  # (SMOOTH, SMOOTH)


def complete(layer: Layer, tone: FloatArray) -> Skin:
    """`tone` is the skin's."""
    zone, size = zones(), len(layer.detail)
    trust, seen = smoothstep(0.1, 0.95, layer.trust), resized(layer.tones, SMOOTH)
    sure = trust**2

    def usual(where: FloatArray, otherwise: FloatArray) -> FloatArray:
        return flat(mixed(otherwise, quantile(seen, sure * where), smoothstep(0.03, 0.2, mean(sure, where))))

    bare = flat(EARS) * zone.ears + flat(NOSTRILS) * blurred(zone.nostrils, 1.5) ** 2
    bare += flat(LIDS) * (0.6 * feathered(zone.eyes, 1.5) + 0.4 * blurred(grown(zone.eyes, 5), 5))
    beard = usual(zone.beard * (zone.y < -85) * zone.face, 0 * EARS)
    bare += beard * zone.beard * smoothstep(-45, -75, zone.y)
    brows = usual(zone.brows, BROWS)
    bare = mixed(mixed(bare, usual(zone.lips, LIPS), zone.lips), brows, blurred(zone.brows, 1.8) ** 2)
    hair = mixed(brows, flat(layer.hair[:3]), smoothstep(0.002, 0.01, layer.hair[3]))
    hair = mixed(hair, as_hair(hair + flat(tone)) - flat(tone), thick := thickness(hair))
    scalp = blurred(zone.scalp, 3)
    hairy = (scalp + spread(layer.hairy - scalp, sure, 6)).clip(0, 1) * np.maximum(zone.fringe, scalp) * (1 - zone.ears)

    misses = seen - mixed(bare, hair, hairy)
    # Features and the hairline keep their colours to themselves.
    edges = np.maximum(zone.features, grown(4 * hairy * (1 - hairy), 3))
    carried = mixed(spread(misses, sure * (1 - edges), REACH), spread(misses, sure, 2), zone.features)
    locks, soft = resized(combed(), COARSE), resized(hairy, COARSE)
    cover = (soft + 0.5 * locks * soft * (1 - soft)).clip(0, 1)
    stubble = zone.beard * smoothstep(0.1, 0.7, np.abs(beard[0]))
    painted = mixed(resized(bare, COARSE), hair, cover) + resized(blurred(carried, 1.5), COARSE)
    painted += flat(MOTTLING) * (mottling() * 0.03)

    grain = faded(pores(size), (1 - trust) * (0.1 + 0.25 * np.maximum(stubble, zone.brows)))
    grain = cv2.add(grain, faded(strands(size), (1 - trust) * hairy * thick * 0.5))
    tones, detail = mixed(painted, layer.tones, resized(trust, COARSE)), cv2.add(faded(layer.detail, trust), grain)
    return Skin(tones, detail, hairy * thick)
