"""A picture being rendered, with its depths and materials."""

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray, IntArray
from lifemask.fitting.camera import Camera
from lifemask.geometry.raster import rasterize
from lifemask.training.data.sample import OTHER

ROW = 1024


class Canvas:
    """Pixels are kept as flat lists, since each layer covers only some."""

    def __init__(self, backdrop: ByteArray, camera: Camera) -> None:
        self.camera, self.shape = camera, (backdrop.shape[0], backdrop.shape[1])
        self.colours = backdrop.reshape(-1, 3).astype(np.float32)
        self.depths = np.full(len(self.colours), np.inf, np.float32)
        self.materials = np.full(len(self.colours), OTHER, np.uint8)

    def fragments(self, vertices: FloatArray, triangles: IntArray, *values: FloatArray) -> tuple[IntArray, FloatArray]:
        """The pixels where the mesh lies in front, and there (N, 1 + ...) its depth and the per-vertex values."""
        depths = self.camera.depths(vertices)
        triangles = triangles[depths.take(triangles.T).min(axis=0) > 0.03]
        raster = rasterize(self.camera.project(vertices), triangles, self.shape, depths)
        rows, pixels = (
            raster.points.on(np.column_stack([depths, *values]).astype(np.float32)),
            np.asarray(raster.pixels),
        )
        front = rows[:, 0] < self.depths[pixels]
        return pixels[front], rows.compress(front, axis=0)

    def lay(
        self,
        pixels: IntArray,
        depths: FloatArray,
        colours: FloatArray,
        materials: ByteArray | int,
        opacity: FloatArray | None = None,
    ) -> None:
        if opacity is not None:
            colours = self.colours[pixels] + opacity[:, None] * (colours - self.colours[pixels])
            depths = np.where(opacity > 0.5, depths, self.depths[pixels])
            materials = np.where(opacity > 0.5, materials, self.materials[pixels])
        self.colours[pixels], self.depths[pixels], self.materials[pixels] = colours, depths, materials

    def developed(self, blur: float) -> tuple[ByteArray, ByteArray]:
        """The picture, softened so that no edge is stepped, and its materials."""
        picture = cv2.convertScaleAbs(np.maximum(self.colours, 0).reshape(*self.shape, 3))
        return cv2.GaussianBlur(picture, (3, 3), blur), self.materials.reshape(self.shape)


def look_up(picture: FloatArray, places: FloatArray, interpolation: int = cv2.INTER_LINEAR) -> FloatArray:
    """The picture's values at (N, 2) pixel positions, mirrored beyond its edges."""
    rows = np.zeros((len(places) // ROW + 1, ROW, 2), np.float32)  # OpenCV takes no long rows
    rows.reshape(-1, 2)[: len(places)] = places - 0.5
    found = cv2.remap(picture, rows[..., 0], rows[..., 1], interpolation, borderMode=cv2.BORDER_REFLECT)
    return found.reshape(-1, *picture.shape[2:])[: len(places)]


def grid_triangles(rows: int, columns: int) -> IntArray:
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1, 1)
    return (first + np.array([[0, columns, columns + 1], [0, columns + 1, 1]])).reshape(-1, 3)


def noise(rng: np.random.Generator, rows: int, columns: int, size: int = 256) -> FloatArray:
    """(size, size) smooth values with a spread near 1, and this many bumps each way."""
    return cv2.resize(rng.normal(size=(rows, columns)).astype(np.float32), (size, size), interpolation=cv2.INTER_CUBIC)
