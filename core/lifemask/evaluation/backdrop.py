"""The outline of a face in profile against a plain backdrop, from the picture's own colours."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import cKDTree

from lifemask.arrays import BoolArray, FloatArray, IntArray
from lifemask.geometry.mesh import dot, unit
from lifemask.perception.crop import Crop
from lifemask.perception.photo import Photo

FIELD, CELL = 0.2, 0.00025  # metres: the square that is looked at, and its grid, which is finer than a photo's
CHROMA_WEIGHT = 2.0  # lit skin can be as light as the backdrop, but not as grey
LEAST_CONTRAST = 8.0  # CIE Lab units
EDGE_WIDTH = 0.0012  # metres over which the lens and the compression spread an edge
THINNEST = 0.0015  # radius, metres; lashes and stray hairs are thinner
BACKDROP_STRIDE = 8


@dataclass(frozen=True)
class Outline:
    pixels: FloatArray  # (P, 2) about one CELL apart
    normals: FloatArray  # (P, 2) unit, towards the backdrop

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(self.pixels)

    def nearest(self, pixels: FloatArray) -> tuple[IntArray, FloatArray]:
        """The outline's nearest points, and how many pixels outside it these lie."""
        rows = self._tree.query(pixels)[1]
        return rows, dot(pixels - self.pixels[rows], self.normals[rows])


def trace_outline(photo: Photo, tip: FloatArray, forward: float, scale: float) -> Outline | None:
    """Around the nose's rough `tip`. The face looks right if `forward` is 1, and left if -1; `scale` is pixels a metre.

    An edge lies where the colour is halfway between the backdrop's and that just inside.
    """
    crop, cells = Crop(tip, FIELD * scale), round(FIELD / CELL)
    colours: FloatArray = cv2.cvtColor(crop.cut(photo, cells).astype(np.float32) / 255, cv2.COLOR_RGB2LAB)
    colours[..., 1:] *= CHROMA_WEIGHT
    difference = colours - _backdrop(colours, forward)
    contrast = np.sqrt(dot(difference, difference))
    inside = contrast > np.maximum(cv2.dilate(contrast, _disc(EDGE_WIDTH)) / 2, LEAST_CONTRAST)
    solid = cv2.morphologyEx(_filled(inside, forward), cv2.MORPH_OPEN, _disc(THINNEST))
    borders, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not borders:
        return None
    border = gaussian_filter1d(max(borders, key=len)[:, 0] + 0.5, 2.0, axis=0, mode="wrap")
    normals = unit(np.gradient(border, axis=0)[:, ::-1] * [-1, 1])
    framed = np.all(np.abs(border - cells / 2) < cells / 2 - 2, axis=1)
    # The border runs through the centres of the last cells inside.
    return Outline(crop.to_photo((border + normals / 2)[framed] / cells), normals[framed]) if framed.any() else None


def _backdrop(colours: FloatArray, forward: float) -> FloatArray:
    """A quadratic in each channel, which follows the vignette: fitted ahead of the nose, then wherever it holds."""
    few = colours[::BACKDROP_STRIDE, ::BACKDROP_STRIDE]
    x, y = np.meshgrid(*[np.linspace(-1, 1, len(few))] * 2)
    terms = np.stack([x**0, x, y, x * x, x * y, y * y], axis=-1)
    plain = forward * x > 0.15
    for _ in range(6):
        fitted = terms @ np.linalg.lstsq(terms[plain], few[plain], rcond=None)[0]
        misses = np.linalg.norm(few - fitted, axis=-1)
        plain = (misses <= max(3 * np.median(misses[plain]), 1)) & (forward * x > -0.5)
    return cv2.resize(fitted.astype(np.float32), colours.shape[1::-1])


def _filled(inside: BoolArray, forward: float) -> FloatArray:
    """Everything that the backdrop ahead of the face does not reach, highlights on the skin included."""
    _, areas = cv2.connectedComponents((~inside).astype(np.uint8), connectivity=4)
    ahead = np.bincount(areas[:, -1 if forward > 0 else 0].astype(int)).argmax()
    return (areas != ahead).astype(np.uint8)


def _disc(radius: float) -> FloatArray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(radius / CELL) + 1,) * 2)
