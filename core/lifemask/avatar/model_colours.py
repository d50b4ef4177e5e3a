"""A texture from a model's own colours, in place of the photos."""

import cv2

from lifemask.arrays import FloatArray
from lifemask.avatar.atlas import atlas
from lifemask.avatar.texture.maps import Maps
from lifemask.model.morphable import MorphableModel, blend

PAINT_SIZE = 1024  # finer than any model's vertices


def paint_model_colours(model: MorphableModel, coefficients: FloatArray, size: int) -> Maps:
    assert model.own and model.own.colour_basis is not None
    colours = (model.colours + blend(model.own.colour_basis, coefficients)).clip(0, 1)
    painted = cv2.convertScaleAbs(atlas(model.topology, min(size, PAINT_SIZE)).paint(colours), alpha=255)
    return Maps(cv2.resize(painted, (size, size)))
