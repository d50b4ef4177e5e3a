"""Turns a picture and the head in it into a sample."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lifemask.arrays import BoolArray, ByteArray, FloatArray, IntArray
from lifemask.avatar.materials import encode_picture
from lifemask.fitting.camera import Camera
from lifemask.fitting.depth import DepthMap
from lifemask.geometry.mesh import dot, unit, vertex_normals
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel
from lifemask.perception.classes import BOUNDARIES
from lifemask.training.data.sample import SUBPIXEL_BITS, Sample


@dataclass(frozen=True)
class Staged:
    """A head in front of a camera."""

    model: MorphableModel
    identity: FloatArray
    expression: FloatArray
    camera: Camera
    offsets: FloatArray | float = 0.0  # (V, 3) what the model cannot express

    @cached_property
    def vertices(self) -> FloatArray:
        return self.model.shape(self.identity, self.expression) + self.offsets

    @cached_property
    def normals(self) -> FloatArray:
        return vertex_normals(self.vertices, self.model.topology.triangles)

    @cached_property
    def facing(self) -> FloatArray:
        return dot(self.normals, unit(self.camera.position - self.vertices))

    @cached_property
    def scale(self) -> float:
        """Pixels per metre."""
        return self.camera.pixels_per_metre(self.model.face_centre)


def annotate(
    picture: ByteArray, materials: ByteArray, head: Staged, depth: DepthMap, pixels: FloatArray, exact: bool
) -> Sample:
    """`pixels` (V, 2) says where the picture shows each vertex, which in a photo may differ a little from the fit."""
    model, camera = head.model, head.camera
    nearness = camera.depths(model.face_centre[None]) - camera.depths(model.landmarks.on(head.vertices))
    marks = np.column_stack([model.landmarks.on(pixels), head.scale * nearness])
    view = np.r_[camera.rotation.ravel(), camera.translation, camera.focal_length, camera.principal_point]
    points, marks, identity, expression, view, known = (
        np.asarray(values, np.float32)
        for values in (model.dense.on(pixels), marks, head.identity, head.expression, view, [exact])
    )
    jpeg, png = np.frombuffer(encode_picture(picture), np.uint8), cv2.imencode(".png", materials)[1]
    return Sample(jpeg, png, points, marks, _segments(head, depth, pixels), identity, expression, view, known)


def _segments(head: Staged, depth: DepthMap, pixels: FloatArray) -> IntArray:
    model = head.model

    def unhidden(points: SurfacePoints, outward: float, tolerance: float) -> BoolArray:
        places = points.on(head.vertices + outward * head.normals)
        return head.camera.depths(places) < depth.at(head.camera.project(places)) + tolerance

    seen, dense = unhidden(model.dense, 0.001, 0.005), model.dense.on(pixels)
    seen[BOUNDARIES["face outline"]] &= model.dense[BOUNDARIES["face outline"]].on(head.facing) > 0.1
    pieces = [
        np.hstack([dense[chain[:-1]], dense[chain[1:]]])[seen[chain[:-1]] & seen[chain[1:]]]
        for chain in BOUNDARIES.values()
    ]

    # The contour crosses each triangle that has corners on both sides of it, from one edge to another.
    corners = np.stack([model.exterior, np.roll(model.exterior, 1, axis=1)], axis=2)
    ends = corners[np.diff(head.facing[corners] > 0, axis=2)[..., 0]]
    nearness = np.abs(head.facing[ends[:, ::-1]]) + 1e-9
    crossings = SurfacePoints(ends, nearness / nearness.sum(axis=1, keepdims=True))
    shown = unhidden(crossings, 0.002, -0.006) & (crossings.on(model.regions["margins"]) < 0.1)
    contour, kept = crossings.on(pixels).reshape(-1, 4), shown.reshape(-1, 2).all(axis=1)
    # Where the jaw's line turns out of sight, the face's outline follows the cheek instead.
    rest, marks = crossings.on(model.mean)[::2], model.landmarks.on(model.mean)
    cheek = (rest[:, 1] < marks[0, 1]) & ((np.abs(rest[:, 0]) > marks[54, 0]) | (rest[:, 1] < marks[57, 1] - 0.012))
    pieces[0] = np.vstack([pieces[0], contour[kept & cheek & (crossings.on(model.regions["face"])[::2] > 0.5)]])
    rows = [np.insert(ends * 2**SUBPIXEL_BITS, 0, index, axis=1) for index, ends in enumerate([*pieces, contour[kept]])]
    return np.vstack(rows).round().astype(np.int16)
