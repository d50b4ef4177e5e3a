"""The focal length that a photo's EXIF data states, and how far to trust it."""

import math
from dataclasses import dataclass
from numbers import Real

from PIL.ExifTags import IFD, Base
from PIL.Image import Exif

FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
SENSOR_SHAPES = (1, 4 / 3, 3 / 2, 16 / 9)
RESOLUTION_UNITS_MM = {2: 25.4, 3: 10.0, 4: 1.0}


@dataclass(frozen=True)
class Lens:
    focal_length: float  # pixels
    spread: float  # standard deviation of its logarithm


def read_lens(exif: Exif, size: tuple[int, int]) -> Lens | None:
    """None when no focal length is stated, or when the picture's shape shows that it was cropped."""
    tags = {
        tag: float(value)
        for tag, value in exif.get_ifd(IFD.Exif).items()
        if isinstance(value, Real) and 0 < float(value) < math.inf
    }
    recorded = tags.get(Base.ExifImageWidth, size[0]), tags.get(Base.ExifImageHeight, size[1])
    shape = max(size) / min(size)
    if not all(
        any(math.isclose(shape, known, rel_tol=0.015) for known in shapes)
        for shapes in (SENSOR_SHAPES, [max(recorded) / min(recorded)])
    ):
        return None
    shrinkage = max(size) / max(recorded)
    if equivalent := tags.get(Base.FocalLengthIn35mmFilm):
        focal_length = equivalent / FULL_FRAME_DIAGONAL_MM * math.hypot(*size)
    elif Base.FocalLength in tags and Base.FocalPlaneXResolution in tags:
        unit = RESOLUTION_UNITS_MM.get(int(tags.get(Base.FocalPlaneResolutionUnit, 2)), 25.4)
        focal_length = tags[Base.FocalLength] * tags[Base.FocalPlaneXResolution] / unit * shrinkage
    else:
        return None
    # A smaller picture of the same shape was either scaled or cropped, and only scaling keeps the lens right.
    return Lens(focal_length, 0.03 + min(abs(math.log(shrinkage)), 1) / 2)
