"""Pictures without a face in the middle: backgrounds, cloth, and examples of what is no face."""

import cv2
import numpy as np

from lifemask.arrays import ByteArray


def backdrop(photo: ByteArray, size: int, rng: np.random.Generator) -> ByteArray:
    """A plain wall, or a turned and tiled piece of a portrait's margin, perhaps with clutter."""
    if rng.random() < 0.2:
        shades = rng.uniform(20, 250) + rng.normal(0, rng.uniform(0, 35), 3) + rng.normal(0, 12, (3, 3, 1))
        return cv2.resize(shades.clip(0, 255).astype(np.uint8), (size, size))
    strip = len(photo) // 5
    margin = np.rot90(photo, rng.choice([0, 2, 2, 0, 3]))[:, :strip]
    matrix = cv2.getRotationMatrix2D((strip / 2, rng.uniform(0, len(photo))), rng.normal(0, 40), rng.uniform(0.8, 3.5))
    picture = cv2.warpAffine(np.ascontiguousarray(margin), matrix, (size, size), borderMode=cv2.BORDER_REFLECT)
    for _ in range(rng.choice([0, 0, 4, 16])):
        colour = photo[rng.integers(len(photo)), rng.integers(len(photo))].tolist()
        corners = (rng.uniform(0, size, 2) + rng.normal(0, size / 5, (rng.integers(2, 5), 2))).astype(np.int32)
        cv2.fillPoly(picture, [corners], colour, cv2.LINE_AA)
    return picture


def still_life(photo: ByteArray, size: int, rng: np.random.Generator) -> ByteArray:
    """Round, shaded things of any colour with spots on them, which is what a detector takes for faces."""
    picture, rows = backdrop(photo, size, rng), np.mgrid[:size, :size].astype(np.float32) / size - 0.5
    reach = 0.36
    for _ in range(rng.integers(2, 10)):
        middle = rng.normal(0, 0.4 - reach, (2, 1, 1))
        stretch = (np.eye(2) + rng.normal(0, 0.2, (2, 2))) / reach
        places = np.tensordot(stretch, rows - middle, 1)
        inside = np.square(places).sum(axis=0) < 1
        shade = np.exp(rng.normal(0, 0.4, 2) @ places[:, inside] + rng.normal(0, 0.5))
        paint = backdrop(photo, size, rng)[inside] * np.exp(rng.normal(0, 0.4, 3))
        picture[inside] = np.minimum(paint * shade[:, None], 255)
        reach = rng.uniform(0.03, 0.25)
    return cv2.blur(picture, (2, 2))
