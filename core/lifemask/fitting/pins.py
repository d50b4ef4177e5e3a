"""Pins: places on the head that a user has tied to pixels of a photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.errors import LifemaskError
from lifemask.fitting.camera import Camera
from lifemask.fitting.point_term import PointTerm
from lifemask.fitting.terms import ModelPoints, Term
from lifemask.geometry.nearest import nearest_in_triangles
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel
from lifemask.model.storage import embedded_model

PIN_SPREAD = 0.00015  # metres; any tighter, and the slips of a steady hand bend the head
REACH = 0.004  # metres beside the head's outline that still pick it
MAX_PINS = 1000  # on one photo

Pixel = Sequence[float] | FloatArray


@dataclass(frozen=True)
class Pin:
    """The place is a weighted sum of three vertices of the embedded head's mesh, so it serves every model."""

    corners: tuple[int, ...]
    weights: tuple[float, ...]
    pixel: tuple[float, ...]

    def __post_init__(self) -> None:
        for name, kind, count in (("corners", int, 3), ("weights", float, 3), ("pixel", float, 2)):
            object.__setattr__(self, name, tuple(map(kind, _numbers(getattr(self, name), count, name))))
        if not all(0 <= corner < len(embedded_model().mean) for corner in self.corners):
            raise LifemaskError(f"A pin's corners must be vertices of the embedded head, not {self.corners}.")
        if abs(sum(self.weights) - 1) > 0.001:
            raise LifemaskError(f"A pin's weights must add up to 1, not {self.weights}.")

    @classmethod
    def on_landmark(cls, landmark: int, pixel: Pixel) -> "Pin":
        """Ties one of the 68 landmarks to the pixel."""
        marks = embedded_model().landmarks
        if landmark not in range(len(marks)):
            raise LifemaskError(f"The landmarks are numbered from 0 to {len(marks) - 1}, not {landmark!r}.")
        return cls(marks.corners[int(landmark)], marks.weights[int(landmark)], pixel)  # type: ignore[arg-type]


def _numbers(values: object, count: int, what: str) -> FloatArray:
    try:
        numbers = np.array(values, float).reshape(count)
    except (TypeError, ValueError):
        numbers = np.full(count, np.nan)
    if not np.isfinite(numbers).all():
        raise LifemaskError(f"A pin's {what} must be {count} numbers, not {values!r}.")
    return numbers


def check_pins(pins: Sequence[Pin], photo: str, size: tuple[int, int]) -> None:
    if not (isinstance(pins, list | tuple) and all(isinstance(pin, Pin) for pin in pins) and len(pins) <= MAX_PINS):
        raise LifemaskError(f"The pins of {photo} must be a list of up to {MAX_PINS} lifemask.Pin.")
    for pin in pins:
        if np.any(np.abs(np.divide(pin.pixel, size) - 0.5) > 1.5):  # a head may be cut off by the frame
            raise LifemaskError(f"The pin at {pin.pixel} lies far outside {photo}, which has {size} pixels.")


def pin_places(pins: Sequence[Pin]) -> SurfacePoints:
    corners, weights = [pin.corners for pin in pins], [pin.weights for pin in pins]
    return SurfacePoints(np.array(corners, int).reshape(-1, 3), np.reshape(weights, (-1, 3)))


def pin_terms(model: MorphableModel, pins: Sequence[Pin], scale: float) -> list[Term]:
    if not pins:
        return []
    targets = np.array([pin.pixel for pin in pins])
    return [PointTerm.alike(ModelPoints.of(model, pin_places(pins)), targets, PIN_SPREAD * scale)]


@lru_cache(maxsize=4)
def pinnable(model: MorphableModel) -> IntArray:
    """Triangles of the outer skin and the eyes. Not those that a face mask's stand-in has only guessed."""
    triangles = np.vstack([model.exterior, model.topology.triangles_of("eyes")])
    return triangles[(model.guessed[triangles] < 0.5).all(axis=1)]


def pin_under(model: MorphableModel, vertices: FloatArray, camera: Camera, at: Pixel, to: Pixel) -> Pin:
    """Ties the place that the camera sees `at` one pixel `to` another."""
    triangles, pixel = pinnable(model), _numbers(at, 2, "pixel")
    weights, squared = nearest_in_triangles(pixel, camera.project(vertices)[triangles])
    gaps = np.sqrt(squared) / camera.pixels_per_metre(model.face_centre)
    if gaps.min() > REACH:
        raise LifemaskError(f"The head does not cover the pixel ({pixel[0]:.0f}, {pixel[1]:.0f}).")
    depths = (weights * camera.depths(vertices)[triangles]).sum(axis=1)
    nearest = np.where(gaps < gaps.min() + 1e-6, depths, np.inf).argmin()
    return Pin(triangles[nearest], weights[nearest], to)  # type: ignore[arg-type]
