"""Finds where each kind of edge crosses the normals of the head's contour. Lengths are metres at the face."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.contours import Contour
from lifemask.geometry.mesh import dot
from lifemask.perception.boundaries import THRESHOLD
from lifemask.perception.classes import Material
from lifemask.perception.crop import sample
from lifemask.perception.observation import Observation

REACH = 0.003
STEPS = np.linspace(-2 * REACH, 2 * REACH, 33)
SOFT_SPREAD, RIDGE_SPREAD, CANNY_SPREAD, MASK_SPREAD = 0.001, 0.001, 0.001, 0.003
AGREEMENT = 0.003  # how near a Canny edge must lie to the mask's outline, or to a ridge, to be the same edge
RIDGE_WIDTH = 0.001


@dataclass(frozen=True)
class Crossings:
    places: FloatArray  # (P,) along the normals
    spreads: FloatArray  # (P,) infinite where there is no edge


@dataclass(frozen=True)
class Search:
    seen: Observation
    contour: Contour
    scale: float  # pixels per metre

    @cached_property
    def samples(self) -> FloatArray:
        """(P, S, 2) pixels along the normals, from inside the head outwards."""
        return self.contour.pixels[:, None] + self.scale * STEPS[:, None] * self.contour.normals[:, None]

    @cached_property
    def materials(self) -> FloatArray:
        return self.seen.dense.materials_at(self.samples)

    @cached_property
    def canny(self) -> tuple[FloatArray, FloatArray]:
        """(P, S - 2) strengths of Canny's edges, zero between them, and their places as a parabola puts them."""
        strength = self.seen.edges.along(self.samples)
        before, middle, after = strength[:, :-2], strength[:, 1:-1], strength[:, 2:]
        peaks = (middle > before) & (middle >= after)
        between = peaks * 0.5 * (after - before) / np.maximum(2 * middle - before - after, 1e-6)
        return peaks * middle, STEPS[1:-1] + (STEPS[1] - STEPS[0]) * between


def soft_crossings(search: Search) -> Crossings:
    """The heatmap's centre of mass."""
    dense = search.seen.dense
    heat = sample(dense.contour, dense.crop.from_photo(search.samples))
    mass, heights = heat**2 + 1e-9, heat.max(axis=1)
    return Crossings(mass @ STEPS / mass.sum(axis=1), _by_height(SOFT_SPREAD, heights))


def hard_crossings(search: Search) -> Crossings:
    """The nearest stretch of the heatmap's ridge."""
    ridge, contour = search.seen.ridge, search.contour
    near = ridge.near(search.samples)
    across = dot(ridge.pixels[near] - contour.pixels[:, None], contour.normals[:, None]) / search.scale
    remoteness = np.where(near > 0, np.abs(across), np.inf)
    stretch = remoteness < remoteness.min(axis=1, keepdims=True) + RIDGE_WIDTH
    places, heights = ((stretch * one).sum(1) / np.maximum(stretch.sum(1), 1) for one in (across, ridge.heights[near]))
    return Crossings(places, _by_height(RIDGE_SPREAD, heights))


def canny_crossings(search: Search) -> Crossings:
    """Canny's edges are exact but many; the mask's outline is rough but tells which one ends the skin."""
    inside = search.materials[..., Material.SKIN]
    outlined = (inside[:, 0] > 0.7) & (inside[:, -1] < 0.3)
    outline = Crossings((inside.mean(axis=1) - 0.5) * 4 * REACH, np.where(outlined, MASK_SPREAD, np.inf))
    return _either(_canny_near(search, outline), outline)


def blended_crossings(search: Search) -> Crossings:
    """The ridge tells which Canny edge is the contour, and stands in for a missing one. With no ridge, Canny alone."""
    hard = hard_crossings(search)
    return _either(_canny_near(search, hard), hard)


EDGE_KINDS: dict[str, Callable[[Search], Crossings]] = {
    "soft": soft_crossings,
    "hard": hard_crossings,
    "canny": canny_crossings,
    "blended": blended_crossings,
}


def _canny_near(search: Search, guide: Crossings) -> Crossings:
    """The strongest edge near the contour and near the guide."""
    strengths, places = search.canny
    remoteness = (places / REACH) ** 2
    remoteness += np.isfinite(guide.spreads)[:, None] * ((places - guide.places[:, None]) / AGREEMENT) ** 2
    scores = strengths * np.exp(-remoteness / 2)
    best = np.arange(len(scores)), scores.argmax(axis=1)
    clarity = scores[best] / np.maximum(scores.sum(axis=1), 1e-9)
    found = (strengths[best] > 0) & (remoteness[best] < 4)
    return Crossings(places[best], np.where(found, CANNY_SPREAD / np.maximum(clarity, 0.1), np.inf))


def _by_height(spread: float, heights: FloatArray) -> FloatArray:
    """A heatmap is the lower, the less sure the network is of the line's place."""
    return np.where(heights > THRESHOLD, spread / np.maximum(heights, THRESHOLD) ** 2, np.inf)


def _either(first: Crossings, second: Crossings) -> Crossings:
    found = np.isfinite(first.spreads)
    return Crossings(np.where(found, first.places, second.places), np.where(found, first.spreads, second.spreads))
