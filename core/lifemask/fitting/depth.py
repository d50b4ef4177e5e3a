"""A z-buffer of the head."""

from dataclasses import dataclass

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.fitting.camera import Camera
from lifemask.geometry.raster import rasterize


@dataclass(frozen=True)
class DepthMap:
    depths: FloatArray  # (H, W) metres from the camera, infinite beside the head
    corner: FloatArray  # (2,) where the map starts in the photo
    zoom: float  # map pixels per photo pixel

    @classmethod
    def render(cls, vertices: FloatArray, triangles: IntArray, camera: Camera, resolution: int) -> "DepthMap":
        pixels, depths = camera.project(vertices), camera.depths(vertices)
        axes = np.ascontiguousarray(pixels.T)
        zoom = (resolution - 4) / np.ptp(axes, axis=1).max()
        corner = axes.min(axis=1) - 2 / zoom
        a, b, c = axes.take(triangles.T, axis=1).swapaxes(0, 1)
        front = (b[0] - a[0]) * (c[1] - a[1]) < (b[1] - a[1]) * (c[0] - a[0])
        raster = rasterize((pixels - corner) * zoom, triangles[front], (resolution, resolution), depths)
        return cls(raster.paint(depths, np.inf), corner, zoom)

    def at(self, pixels: FloatArray) -> FloatArray:
        cells = np.clip((pixels - self.corner) * self.zoom, 0, len(self.depths) - 1).astype(int)
        return self.depths[cells[..., 1], cells[..., 0]]
