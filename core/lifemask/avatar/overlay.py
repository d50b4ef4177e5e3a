"""Draws the fitted head on its photos, to check the fit."""

import cv2
import numpy as np

from lifemask.arrays import ByteArray
from lifemask.avatar.head import Head
from lifemask.avatar.view import View
from lifemask.fitting.depth import DepthMap
from lifemask.geometry.mesh import edges
from lifemask.perception.photo import shrunk

LONGEST_SIDE = 2048
WIRE, LANDMARK = (235, 245, 255), (60, 255, 90)
FRACTION_BITS = 4


def draw_overlay(head: Head) -> ByteArray:
    """The photos side by side, each with the visible mesh and the 68 landmarks."""
    pictures = [_draw_view(head, view) for view in head.views]
    height = max(len(picture) for picture in pictures)
    return np.hstack([np.pad(picture, ((0, height - len(picture)), (0, 0), (0, 0))) for picture in pictures])


def _draw_view(head: Head, view: View) -> ByteArray:
    photo, camera = view.observation.photo, view.camera
    zoom = min(1, LONGEST_SIDE / max(photo.size))
    picture = shrunk(photo.pixels, LONGEST_SIDE)
    pixels = camera.project(view.vertices)
    exterior = head.regions["exterior"] > 0
    nearest = DepthMap.render(view.vertices, head.triangles[exterior[head.triangles].all(1)], camera, 512).at(pixels)
    visible = (camera.depths(view.vertices) < nearest + 0.004) & exterior
    pairs, _ = edges(head.quads)
    wired = picture.copy()
    lines = ((zoom * pixels[pairs[visible[pairs].all(axis=1)]] - 0.5) * 2**FRACTION_BITS).astype(np.int32)
    cv2.polylines(wired, list(lines), False, WIRE, 1, cv2.LINE_AA, FRACTION_BITS)
    face_size = zoom * view.observation.face.box.side
    opacity = float(np.clip(face_size / 900, 0.15, 0.5))
    picture = cv2.addWeighted(picture, 1 - opacity, wired, opacity, 0)
    for x, y in (zoom * view.landmarks).astype(int).tolist():
        cv2.circle(picture, (x, y), max(1, round(face_size / 160)), LANDMARK, cv2.FILLED, cv2.LINE_AA)
    return picture
