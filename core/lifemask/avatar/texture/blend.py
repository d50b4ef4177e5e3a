"""Joins the photos' layers without seams, and completes each side of the face from the other."""

from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.texture.detail import faded
from lifemask.avatar.texture.filters import (
    blurred,
    feathered,
    grown,
    longer_than,
    median,
    mirrored,
    mixed,
    resized,
    spread,
)
from lifemask.avatar.texture.layer import Layer
from lifemask.avatar.texture.layout import COARSE, SMOOTH
from lifemask.avatar.texture.zones import zones
from lifemask.geometry.mesh import smoothstep

# Photos never align exactly, so detail comes from the clearest alone, and only broad colour from all.
DETAIL_POWER, COLOUR_POWER = 8, 2
BROAD = 5  # millimetres


def blend_layers(layers: Iterable[Layer]) -> Layer:
    """Holds one layer at a time beside the result, so memory does not grow with their number."""
    whole = next(rest := iter(layers))
    sharp, soft = (_weights(whole, power) for power in (DETAIL_POWER, COLOUR_POWER))
    for layer in rest:
        its_sharp, its_soft = (_weights(layer, power) for power in (DETAIL_POWER, COLOUR_POWER))
        sharp, soft = sharp + its_sharp, soft + its_soft
        whole = replace(
            _overlaid(whole, layer, its_sharp / sharp, its_soft / soft),
            **{name: _pooled(getattr(whole, name), getattr(layer, name)) for name in ("skin", "hair", "iris")},
        )
    return whole


def with_other_side(layer: Layer) -> Layer:
    """Where a side is unseen or smeared, it takes the other's colours, but not its moles."""
    spots = _spots(layer.tones[0], layer.hairy)
    around = spread(resized(layer.tones, SMOOTH), 1 - grown(resized(spots, SMOOTH) > 0.1, 1), 20)
    tones, detail = mixed(layer.tones, resized(around, COARSE), spots), faded(layer.detail, 1 - spots)
    maps = {"tones": tones, "detail": detail, "trust": layer.trust, "clarity": layer.clarity, "hairy": layer.hairy}
    other = replace(layer, **{name: mirrored(one) for name, one in maps.items()})
    own = layer.trust * (1 - other.trust * smoothstep(2, 3.5, blurred(other.clarity, 4) / blurred(layer.clarity, 4)))
    share = (1 - own) * other.trust / (own + (1 - own) * other.trust + 1e-6)
    return _overlaid(layer, other, share, share)


def _overlaid(under: Layer, over: Layer, share: FloatArray, broad_share: FloatArray) -> Layer:
    """Each layer first moves by its part of their broad difference, so they meet without a step."""
    both = under.trust * over.trust
    apart = blurred((resized(over.tones, SMOOTH) - resized(under.tones, SMOOTH)).clip(-0.4, 0.4) * both, BROAD)
    apart /= blurred(both, BROAD) + 0.05
    tones = mixed(under.tones, over.tones, resized(share, COARSE))
    tones += resized((blurred(broad_share, BROAD) - share) * apart, COARSE)
    return replace(
        under,
        tones=tones,
        detail=cv2.add(faded(under.detail, 1 - share), faded(over.detail, share)),
        trust=under.trust + over.trust - both,
        clarity=mixed(under.clarity, over.clarity, share),
        hairy=mixed(under.hairy, over.hairy, share),
    )


def _weights(layer: Layer, power: int) -> FloatArray:
    return layer.trust**2 * (layer.clarity + 0.02) ** power + 1e-24


def _pooled(one: FloatArray, other: FloatArray) -> FloatArray:
    total = one[3] + other[3]
    return np.append(mixed(one[:3], other[:3], other[3] / (total + 1e-9)), total)


def _spots(brightness: FloatArray, hairy: FloatArray) -> FloatArray:
    """(COARSE, COARSE) small dark marks that stand out from their neighbours, as stubble and freckles do not."""
    soft = blurred(brightness, 0.6)
    depth = resized(median(resized(soft, SMOOTH), 6), COARSE) - soft
    marks = depth > np.maximum(0.05 + 2.5 * blurred(np.minimum(np.abs(depth), 0.1), 6), 0.25 * grown(depth, 2))
    marks &= ~longer_than(marks, 18) & (resized(np.maximum(zones().features, hairy), COARSE) < 0.6)
    return feathered(marks, 1.5)
