"""Errors as colours on the mean head."""

from collections.abc import Mapping

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray
from lifemask.evaluation.drawing import blank, round_ticks, write
from lifemask.evaluation.render import portrait_camera, render
from lifemask.model.morphable import MorphableModel

YAWS, TILE, FIELD = (0, 60), 300, 0.3
HEADING, SCALE_WIDTH = 56, 90
UNMEASURED = 0.85  # grey
LIGHT, AMBIENT = np.array([-0.3, 0.4, 1.0]), 0.35


def draw_heat_maps(model: MorphableModel, errors: Mapping[str, FloatArray], title: str) -> ByteArray:
    """A column for each (V,) set of errors, on one scale. NaN is left grey."""
    ticks = round_ticks(0, float(np.nanpercentile(list(errors.values()), 97)))
    picture = blank(TILE * max(len(errors), 2) + SCALE_WIDTH, HEADING + TILE * len(YAWS))
    write(picture, title, 10, 16)
    for column, (name, values) in enumerate(errors.items()):
        colours = np.where(np.isnan(values)[:, None], UNMEASURED, _colours(values / ticks[-1]) / 255)
        cameras = (portrait_camera(model, yaw, FIELD, TILE) for yaw in YAWS)
        views = [render(model, model.mean, colours, camera, blank(TILE, TILE), LIGHT, AMBIENT) for camera in cameras]
        picture[HEADING:, column * TILE : (column + 1) * TILE] = np.vstack(views)
        write(picture, name, (column + 0.5) * TILE, HEADING - 12, 0.5)
    top, bottom, left = HEADING + 20, len(picture) - 20, picture.shape[1] - SCALE_WIDTH + 15
    picture[top:bottom, left : left + 20] = _colours(np.linspace(1, 0, bottom - top))[:, None]
    for tick, y in zip(ticks, np.linspace(bottom, top, len(ticks)), strict=True):
        write(picture, f"{tick:g}", left + 28, y)
    return picture


def _colours(shares: FloatArray) -> ByteArray:
    levels = (255 * np.nan_to_num(shares).clip(0, 1)).astype(np.uint8)
    return cv2.applyColorMap(levels[:, None], cv2.COLORMAP_TURBO)[:, 0, ::-1]
