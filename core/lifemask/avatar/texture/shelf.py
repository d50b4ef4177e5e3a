"""Paints the eyes, the mouth and the lashes from the model's own colours."""

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray
from lifemask.avatar.texture.colour import decoded, from_tones, to_pixels, to_tones
from lifemask.avatar.texture.filters import mean, mixed
from lifemask.avatar.texture.layout import at_vertices, shelf_painter, shelf_rows
from lifemask.geometry.mesh import smoothstep
from lifemask.model.morphable import MorphableModel

WHITES = 0.9  # of the model's brightness; a photo's skin is darker than paper, and its eyes would glare


def paint_shelf(model: MorphableModel, skin: FloatArray, iris: FloatArray, size: int) -> ByteArray:
    """The texture's first rows. `skin` is the outer skin's linear albedo, and `iris` a tone and its weight."""
    regions, outer = model.regions, at_vertices(skin)
    brightness = mean(to_tones(outer)[0], regions["face"])
    tones = to_tones(decoded(model.colours.T) * WHITES * np.interp(brightness, [-3.2, -0.8], [0.36, 1]))
    tones += np.outer(iris[:3] - mean(tones, regions["iris"]), regions["iris"]) * smoothstep(0, 0.005, iris[3])
    # The linings of lids and lips start in the colour of the skin that they join.
    colours = mixed(from_tones(tones), outer, regions["exterior"])
    return cv2.resize(to_pixels(shelf_painter()(colours)), (size, shelf_rows(size)))
