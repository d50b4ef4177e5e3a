"""The head's visible occluding contour in one view."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lifemask.arrays import BoolArray, FloatArray, IntArray
from lifemask.fitting.camera import Y_DOWN, Camera
from lifemask.fitting.depth import DepthMap
from lifemask.geometry.mesh import dot, edges, unit, vertex_normals
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel

STEP_OUT = 0.002  # metres beside the contour at which the z-buffer is read
MIN_DROP = 0.012  # how much farther that must be, for the contour to show as an edge


@dataclass(frozen=True)
class Contour:
    points: SurfacePoints
    pixels: FloatArray  # (C, 2)
    normals: FloatArray  # (C, 2) unit, pointing away from the head
    outermost: BoolArray  # (C,) seen against the background, not against the head itself

    def __getitem__(self, rows: IntArray | BoolArray) -> "Contour":
        return Contour(self.points[rows], self.pixels[rows], self.normals[rows], self.outermost[rows])


def head_depths(model: MorphableModel, vertices: FloatArray, camera: Camera) -> DepthMap:
    return DepthMap.render(vertices, _solid(model), camera, 192)


def find_contour(model: MorphableModel, vertices: FloatArray, camera: Camera, depth: DepthMap | None = None) -> Contour:
    """Where, along the mesh's edges, the surface turns away from the camera and nothing hides it."""
    normals = vertex_normals(vertices, model.exterior)
    facing = dot(normals, unit(camera.position - vertices))[_edges(model)]
    turning = facing[:, 0] * facing[:, 1] < 0
    nearness = np.abs(facing[turning, ::-1])
    points = SurfacePoints(_edges(model)[turning], nearness / nearness.sum(axis=1, keepdims=True))
    places = points.on(vertices)
    pixels, outward = camera.project(places), unit(points.on(normals) @ camera.rotation[:2].T * Y_DOWN)
    step = STEP_OUT * camera.pixels_per_metre(model.face_centre)
    behind = (depth or head_depths(model, vertices, camera)).at(pixels + step * outward)
    return Contour(points, pixels, outward, np.isinf(behind))[behind > camera.depths(places) + MIN_DROP]


@lru_cache(maxsize=4)
def _edges(model: MorphableModel) -> IntArray:
    return edges(model.exterior)[0]


@lru_cache(maxsize=4)
def _solid(model: MorphableModel) -> IntArray:
    """With the eyeballs, or the lids would seem to stand against the background."""
    return np.vstack([model.exterior, model.topology.triangles_of("eyes")])
