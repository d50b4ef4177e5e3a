"""Text and plots of curves, drawn with OpenCV."""

from collections.abc import Mapping
from typing import SupportsFloat

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray
from lifemask.evaluation.protocol import MEAN_HEAD

Colour = tuple[int, int, int]

INK, GRID, GREY = (30, 30, 30), (225, 225, 225), (150, 150, 150)
# Okabe and Ito's, which colour-blind readers can tell apart. The last curve takes the first.
PALETTE = ((213, 94, 0), (0, 114, 178), (0, 158, 115), (230, 159, 0), (204, 121, 167), (86, 180, 233), (0, 0, 0))
FONT, FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.5
PLOT_SIZE, PLOT_CORNERS = (900, 520), np.array([[70, 460], [700, 50]])
FRACTION_BITS = 4


def blank(width: int, height: int) -> ByteArray:
    return np.full((height, width, 3), 255, np.uint8)


def write(picture: ByteArray, text: str, x: SupportsFloat, y: SupportsFloat, align: float = 0.0) -> None:
    """Centred on `y`. With `align` 0 the text starts at `x`, and with 1 it ends there."""
    (width, height), _ = cv2.getTextSize(text, FONT, FONT_SCALE, 1)
    corner = round(float(x) - align * width), round(float(y) + height / 2)
    cv2.putText(picture, text, corner, FONT, FONT_SCALE, INK, 1, cv2.LINE_AA)


def draw_line(picture: ByteArray, points: FloatArray, colour: Colour, width: int = 1) -> None:
    """Through (P, 2) pixels, with a gap at each NaN."""
    pairs = np.stack([points[:-1], points[1:]], axis=1)
    lines = ((pairs[np.isfinite(pairs).all(axis=(1, 2))] - 0.5) * 2**FRACTION_BITS).round().astype(np.int32)
    cv2.polylines(picture, list(lines), False, colour, width, cv2.LINE_AA, FRACTION_BITS)


def round_ticks(low: float, high: float) -> FloatArray:
    """Up to ten or so round numbers that span the range."""
    rough = max(high - low, 1e-6) / 9
    steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
    step = steps[np.argmax(steps >= rough)]
    first = np.floor(low / step)
    return step * np.arange(first, max(np.ceil(high / step), first + 1) + 1)


def plot_curves(xs: FloatArray, curves: Mapping[str, FloatArray], x_label: str, title: str) -> ByteArray:
    """The vertical axis starts at zero, or below it. NaN leaves a gap."""
    picture, values = blank(*PLOT_SIZE), np.nan_to_num(list(curves.values()))
    across, up = round_ticks(min(xs), max(xs)), round_ticks(min(values.min(), 0), values.max())
    (left, bottom), (right, top) = PLOT_CORNERS
    for tick, x in zip(across, np.linspace(left, right, len(across)), strict=True):
        draw_line(picture, np.array([[x, bottom], [x, top]]), GRID)
        write(picture, f"{tick:g}", x, bottom + 16, 0.5)
    for tick, y in zip(up, np.linspace(bottom, top, len(up)), strict=True):
        draw_line(picture, np.array([[left, y], [right, y]]), GRID if tick else GREY)
        write(picture, f"{tick:g}", left - 8, y, 1)
    write(picture, x_label, (left + right) / 2, bottom + 42, 0.5)
    write(picture, title, left, top - 26)
    for index, (name, ys) in enumerate(curves.items()):
        colour = GREY if name == MEAN_HEAD else PALETTE[(len(curves) - 1 - index) % len(PALETTE)]
        points = np.column_stack(
            [np.interp(xs, across[[0, -1]], [left, right]), np.interp(ys, up[[0, -1]], [bottom, top])]
        )
        draw_line(picture, points, colour, 2)
        for x, y in points[np.isfinite(ys)].astype(int).tolist():
            cv2.circle(picture, (x, y), 2, colour, cv2.FILLED, cv2.LINE_AA)
        level = top + 10 + 24 * index
        draw_line(picture, np.array([[right + 20, level], [right + 45, level]]), colour, 2)
        write(picture, name, right + 54, level)
    return picture


def plot_by_yaw(yaws: FloatArray, errors: Mapping[str, FloatArray], title: str, band: float = 15) -> ByteArray:
    """For pictures at any yaw: the mean error in each band of it, left and right together."""
    bands, members = np.unique(np.abs(yaws) // band, return_inverse=True)
    curves = {name: np.bincount(members, values) / np.bincount(members) for name, values in errors.items()}
    return plot_curves((bands + 0.5) * band, curves, "yaw to either side, degrees", title)
