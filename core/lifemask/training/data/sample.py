"""One training picture with its labels, and files of many."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray, IntArray
from lifemask.files import write_files
from lifemask.fitting.camera import Camera
from lifemask.perception.classes import Material

SUBPIXEL_BITS = 4
# A pixel's label is the set of materials that it may be, one bit each, so that a photo can leave it open.
SKIN, FACIAL_HAIR, SCALP_HAIR, OTHER = (1 << material for material in Material)
ANY = SKIN | FACIAL_HAIR | SCALP_HAIR | OTHER


@dataclass(frozen=True)
class Sample:
    jpeg: ByteArray
    png: ByteArray  # the materials
    points: FloatArray  # (512, 2) the dense points, pixels
    marks: FloatArray  # (68, 3) the landmarks' pixels, and their nearness to the camera in pixels
    segments: IntArray  # (S, 5) heatmap, then both ends of a visible piece of it, in fixed-point pixels
    identity: FloatArray
    expression: FloatArray
    view: FloatArray  # (15,) rotation, translation, focal length and principal point
    exact: FloatArray  # (1,) 1 where the shape is known, and 0 where it was fitted

    @property
    def picture(self) -> ByteArray:
        return np.asarray(cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR_RGB))

    @property
    def materials(self) -> ByteArray:
        return np.asarray(cv2.imdecode(self.png, cv2.IMREAD_GRAYSCALE))

    def camera(self, picture: ByteArray) -> Camera:
        view = self.view.astype(float)
        return Camera(view[:9].reshape(3, 3), view[9:12], view[12], view[13:], (picture.shape[1], picture.shape[0]))


def write_shard(path: Path, samples: Sequence[Sample]) -> None:
    arrays: dict[str, Any] = {}
    for field in fields(Sample) if samples else ():
        values = [getattr(sample, field.name) for sample in samples]
        arrays |= {field.name: np.concatenate(values), f"{field.name}_ends": np.cumsum(list(map(len, values)))}
    np.savez(buffer := io.BytesIO(), **arrays)
    write_files({path: buffer.getvalue()})


def read_shard(path: Path) -> list[Sample]:
    with np.load(path) as archive:
        names = [field.name for field in fields(Sample) if field.name in archive]
        columns = [np.split(archive[name], archive[f"{name}_ends"][:-1]) for name in names]
    return [Sample(*row) for row in zip(*columns, strict=True)]
