"""Shoulders and glasses for rendered heads."""

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray
from lifemask.geometry.mesh import area_normals, dot, smoothstep, vertex_normals
from lifemask.geometry.rigid import rotation_from_vector
from lifemask.training.data.annotate import Staged
from lifemask.training.data.canvas import Canvas, grid_triangles, look_up
from lifemask.training.data.light import Light
from lifemask.training.data.sample import OTHER, SKIN, SUBPIXEL_BITS

# Height, half width and half depth of each ring, from inside the neck down to the chest.
TORSO = np.array(
    [(0.03, 0.045, 0.045), (-0.005, 0.065, 0.062), (-0.04, 0.15, 0.085), (-0.08, 0.21, 0.11), (-0.3, 0.23, 0.13)]
)
AROUND = 25


def draw_shoulders(canvas: Canvas, tone: FloatArray, cloth: ByteArray, light: Light, rng: np.random.Generator) -> None:
    rings, angles = TORSO * rng.uniform(0.85, 1.15, TORSO.shape), np.linspace(-np.pi, np.pi, AROUND)
    collar = rng.uniform(-0.09, 0.05)
    if collar > 0.02:
        rings[:2, 1:] += 0.02
    x, z = np.outer(rings[:, 1], np.sin(angles)).ravel(), np.outer(rings[:, 2], np.cos(angles)).ravel()
    y = np.repeat(rings[:, 0], AROUND) - 0.25 * z
    yaw = np.radians(canvas.camera.angles(np.zeros(3))[0])
    turn = rotation_from_vector(np.array([0, yaw * rng.uniform(0, 0.9), 0]) + rng.normal(0, 0.1, 3))
    vertices = np.column_stack([x, y, z]) @ turn.T + [0, rng.uniform(0, 0.02), 0.025]
    triangles = grid_triangles(len(rings), AROUND)
    gains = light.gains(vertex_normals(vertices, triangles))
    triangles = triangles[
        dot(area_normals(vertices, triangles), canvas.camera.position - vertices[triangles[:, 0]]) > 0
    ]
    pixels, rows = canvas.fragments(vertices, triangles, 600 * (x + z), 600 * y, y - 0.5 * np.abs(x) + 0.03, gains)
    bare = smoothstep(-0.002, 0.002, rows[:, 3:4] - collar)
    colours = (bare * tone + (1 - bare) * look_up(cloth, rows[:, 1:3])) * rows[:, 4:]
    canvas.lay(pixels, rows[:, 0], colours, np.where(bare[:, 0] > 0.5, SKIN | OTHER, OTHER))


def draw_glasses(canvas: Canvas, head: Staged, rng: np.random.Generator) -> None:
    marks = head.model.landmarks.on(head.vertices)
    width, height, roundness = rng.uniform(0.023, 0.029), rng.uniform(0.013, 0.025), rng.uniform(0.45, 1)
    angles = np.linspace(0, 2 * np.pi, 25)
    ring = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    ring = np.sign(ring) * np.abs(ring) ** roundness * [width, height, 0] + [width + 0.007, 0, 0]
    ring[:, 2] -= 2.5 * ring[:, 0] ** 2
    ring += [0, marks[36:48, 1].mean() - rng.uniform(0, 0.007), marks[27, 2] + rng.uniform(0.005, 0.012)]
    ear = marks[16] + [0.007, 0.004, -0.015]
    hinge = np.array([ear[0] - 0.004, *ring[1, 1:]])
    wires = [ring, np.vstack([ring[1], np.linspace(hinge, ear, 12)]), np.array([ring[11], ring[11] * [0, 1, 1]])]
    lenses, frame = np.zeros((2, *canvas.shape), np.uint8)
    thickness = max(1, round(rng.uniform(0.0005, 0.005) * head.scale))
    for side in ([1, 1, 1], [-1, 1, 1]):
        cv2.fillPoly(lenses, [_fixed_point(head.camera.project(ring * side))], (255,), cv2.LINE_AA, SUBPIXEL_BITS)
        for wire in wires:
            places = head.camera.project(wire * side)
            columns, rows = places.astype(int).clip(0, canvas.shape[0] - 1).T
            seen = head.camera.depths(wire * side) < canvas.depths.reshape(canvas.shape)[rows, columns] + 0.006
            pieces = _fixed_point(np.stack([places[:-1], places[1:]], axis=1)[seen[:-1] & seen[1:]])
            cv2.polylines(frame, list(pieces), False, (255,), thickness, cv2.LINE_AA, SUBPIXEL_BITS)
    dark = rng.random() < 0.3
    tints = (rng.uniform(0, 45, 3), rng.uniform(0.65, 1)) if dark else (rng.uniform(120, 220, 3), rng.uniform(0, 0.2))
    for layer, (colour, opacity) in ((lenses, tints), (frame, (rng.random() ** 2 * rng.uniform(130, 230, 3), 1))):
        pixels = np.flatnonzero(layer)
        canvas.lay(pixels, canvas.depths[pixels], colour, OTHER, layer.ravel()[pixels] * (opacity / 255))


def _fixed_point(pixels: FloatArray) -> np.ndarray:
    return ((pixels - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)
