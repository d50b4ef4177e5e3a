"""Random ICT-FaceKit heads with painted skin, brows, lips, hair and eyes."""

import cv2
import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import smoothstep, unit
from lifemask.training.data.facekit import SKIN_VERTICES, FaceKit

SKIN_TONES = np.array([(0.72, 0.5, 0.42), (0.58, 0.36, 0.24), (0.33, 0.17, 0.1), (0.1, 0.05, 0.03)])
IRISES = np.array([(0.05, 0.025, 0.012), (0.12, 0.06, 0.02), (0.02, 0.012, 0.01), (0.1, 0.18, 0.28), (0.1, 0.14, 0.07)])


def visible_triangles(kit: FaceKit) -> IntArray:
    names = ("M_GumsTongue", "M_Teeth", "M_ScleraLeft", "M_ScleraRight")
    return np.concatenate([kit.skin, *(kit.parts[name] for name in names)])


def paint(kit: FaceKit, rng: np.random.Generator) -> FloatArray:
    """Linear (V, 3) colours."""
    points, marks = kit.mean * 1000, kit.mean[kit.landmarks] * 1000
    x, y, z = points.T
    shade = rng.uniform(0, len(SKIN_TONES) - 1)
    tone = np.array([np.interp(shade, range(len(SKIN_TONES)), channel) for channel in SKIN_TONES.T])
    hair = np.minimum(np.array([1, 0.7, 0.5]) * np.exp(rng.uniform(-4.8, -2.3)), tone / 3)
    blotches = np.sin(points @ rng.normal(0, 0.15, (3, 12)) + rng.uniform(0, 7, 12)).mean(axis=1)
    colours = tone * (1 + rng.uniform(0, 0.25) * blotches + rng.normal(0, 0.03, len(points)))[:, None]

    def cover(colour: FloatArray, amount: FloatArray) -> None:
        colours[:] += amount[:, None] * (colour - colours)

    if rng.random() < 0.2:
        beard_line = marks[33, 1] - 4 + 0.004 * x**2
        cover(hair, rng.uniform(0.2, 0.7) * smoothstep(3, -6, y - beard_line) * smoothstep(10, 35, z))
    near_mouth = np.flatnonzero(np.linalg.norm(points - marks[62], axis=1) < 40)
    outline = marks[48:60, :2].astype(np.float32)
    inside = np.full(len(points), -9.0)
    inside[near_mouth] = [cv2.pointPolygonTest(outline, tuple(point), True) for point in points[near_mouth, :2]]
    cover(tone * np.array([0.85, 0.5, 0.55]), rng.uniform(0.5, 1) * smoothstep(-1.2, 0.8, inside))

    brow = marks[22:27]
    along = smoothstep(-5, 2, np.abs(x) - brow[0, 0]) * smoothstep(4, -4, np.abs(x) - brow[-1, 0]) * (z > 50)
    off_line = np.abs(y - np.interp(np.abs(x), brow[:, 0], brow[:, 1]) - rng.normal(-1, 1.5))
    cover(hair, rng.uniform(0.7, 1) * along * smoothstep(1.2, -1.2, off_line - rng.uniform(2, 4.5)))
    if rng.random() < 0.75:
        hairline = np.interp(z, [-60, 10, 50, 90], [-30, 35, 45, marks[24, 1] + rng.uniform(30, 55)])
        cover(hair, smoothstep(-4, 4, y - hairline))

    colours[SKIN_VERTICES:] = (0.4, 0.1, 0.1)
    colours[kit.parts["M_Teeth"]] = (0.75, 0.7, 0.6)
    iris, radius = IRISES[rng.integers(len(IRISES))], rng.uniform(5.4, 6.3)
    for side in ("Left", "Right"):
        ball = np.unique(kit.parts[f"M_Sclera{side}"])
        centre = points[ball].mean(axis=0)
        axis = unit(points[np.unique(kit.parts[f"M_Iris{side}"])].mean(axis=0) - centre)
        off_axis = np.full(len(points), 99.0)
        off_axis[ball] = np.linalg.norm(np.cross(points[ball] - centre, axis), axis=1)
        colours[ball] = np.array([0.75, 0.7, 0.67]) * rng.uniform(0.7, 1)
        cover(iris, smoothstep(0.4, -0.4, off_axis - radius))
        cover(np.zeros(3), smoothstep(2.4, 1.8, off_axis))
    return colours
