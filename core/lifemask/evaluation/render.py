"""Shaded pictures of a head with a colour at each vertex."""

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray
from lifemask.fitting.camera import Camera
from lifemask.geometry.mesh import unit, vertex_normals
from lifemask.geometry.raster import rasterize
from lifemask.model.morphable import MorphableModel

SUPERSAMPLING = 2
GAMMA = 2.2
CARDS = ("lashes", "clear")  # would hide the eyes
BEHIND_THE_FACE = np.array([0, 0.01, -0.06])  # metres from the face's centre to the head's


def portrait_camera(model: MorphableModel, yaw: float, field: float, size: int) -> Camera:
    """So far away that it is all but orthographic."""
    return Camera.orbiting(model.face_centre + BEHIND_THE_FACE, yaw, 0, 20, field, size)


def render(
    model: MorphableModel,
    vertices: FloatArray,
    colours: FloatArray,
    camera: Camera,
    backdrop: ByteArray,
    light: FloatArray,
    ambient: float,
) -> ByteArray:
    """Lambertian, over a `backdrop` of the picture's size. `light` points to the lamp, in the camera's axes."""
    topology, (width, height) = model.topology, camera.image_size
    triangles = topology.triangles_of(*(part for part in topology.part_names if part not in CARDS))
    lit = ambient + (1 - ambient) * np.maximum(vertex_normals(vertices, triangles) @ (unit(light) @ camera.rotation), 0)
    shape = SUPERSAMPLING * height, SUPERSAMPLING * width
    raster = rasterize(SUPERSAMPLING * camera.project(vertices), triangles, shape, camera.depths(vertices))
    shaded = np.column_stack([255 * colours * lit[:, None] ** (1 / GAMMA), np.ones(len(lit))])
    head = cv2.resize(raster.paint(shaded), (width, height), interpolation=cv2.INTER_AREA)
    return (head[..., :3] + (1 - head[..., 3:]) * backdrop).round().clip(0, 255).astype(np.uint8)
