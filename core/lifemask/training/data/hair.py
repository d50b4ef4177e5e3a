"""Hair, hats and beards for rendered heads."""

import numpy as np

from lifemask.arrays import ByteArray, FloatArray, IntArray
from lifemask.geometry.mesh import smoothstep, unit
from lifemask.training.data.annotate import Staged
from lifemask.training.data.canvas import Canvas, grid_triangles, look_up, noise
from lifemask.training.data.light import Light
from lifemask.training.data.sample import FACIAL_HAIR, OTHER, SCALP_HAIR

CURTAIN_ROWS, CURTAIN_COLUMNS = 7, 21


def draw_hair(canvas: Canvas, head: Staged, colour: FloatArray, light: Light, rng: np.random.Generator) -> None:
    """The scalp puffed up, perhaps with a fringe, and perhaps with a curtain that hangs from it."""
    model, (x, y, z) = head.model, head.model.mean.T
    brow = model.landmarks.on(model.mean)[19, 1]
    fringe = brow + rng.choice([rng.uniform(-0.012, 0.04), 0.2], p=[0.35, 0.65]) + rng.normal(0, 0.3) * x
    cover = np.maximum(model.regions["scalp"], smoothstep(-0.015, 0.015, y - fringe) * (1 - model.regions["ears"]))
    thickness = 0.002 + rng.uniform(0, 0.17) ** 2 * cover * smoothstep(0.08, 0.22, y)
    around = np.arctan2(x, z - 0.05) + rng.normal(0, 3) * y * np.sign(x)
    parts = [(head.vertices + thickness[:, None] * head.normals, head.normals, cover, around, y + 0.5 * np.abs(x))]
    triangles = model.exterior[((cover > 0.2) & (head.facing > -0.1)).take(model.exterior.T).any(axis=0)]
    if rng.random() < 0.45:
        triangles = np.vstack([triangles, len(x) + grid_triangles(CURTAIN_ROWS, CURTAIN_COLUMNS)])
        parts.append(_curtain(parts[0][0][(cover > 0.5) & (model.regions["exterior"] > 0)], rng))
    vertices, normals, cover, around, down = map(np.concatenate, zip(*parts, strict=True))
    pixels, rows = canvas.fragments(vertices, triangles, 90 * around, 900 * down, cover, light.gains(normals))
    waves = int(rng.choice([4, 10, 30, 110]))
    strands = look_up(0.8 * noise(rng, waves, 130) + 0.6 * noise(rng, waves // 2 + 3, 25), rows[:, 1:3])
    colours = (colour + 6) * rows[:, 4:] * np.exp(rng.uniform(0.1, 0.33) * strands)[:, None]
    canvas.lay(pixels, rows[:, 0], colours, SCALP_HAIR, smoothstep(0.35, 0.65, rows[:, 3] + 0.17 * strands))


def _curtain(
    cap: FloatArray, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray, FloatArray]:
    down, across = np.mgrid[0 : 1 : CURTAIN_ROWS * 1j, 0 : 1 : CURTAIN_COLUMNS * 1j].reshape(2, -1)
    left, right = rng.uniform(0.6, 2.0) + rng.normal(0, 0.2, 2)  # where it starts, in radians from the nose
    around = left + (2 * np.pi - left - right) * across
    normals = np.column_stack([np.sin(around), 0 * around, np.cos(around)])
    middle = cap.mean(axis=0)
    radii = ((cap[::4] - middle) @ normals.T).max(axis=0) * (0.88 + rng.uniform(0.05, 0.3) * down**0.4)
    vertices = middle + radii[:, None] * normals
    vertices[:, 1] = cap[:, 1].max() - 0.055 - down * rng.uniform(0.12, 0.36)
    cover = np.minimum(1, np.minimum(8 * (1 - down), 20 * np.minimum(across, 1 - across)))
    return vertices, unit(normals + np.array([0, 0.2, 0])), cover, around, vertices[:, 1]


def draw_hat(canvas: Canvas, head: Staged, cloth: ByteArray, light: Light, rng: np.random.Generator) -> None:
    model, (x, y, z) = head.model, head.model.mean.T
    above = y - model.landmarks.on(model.mean)[19, 1] - rng.uniform(0.005, 0.04) + rng.uniform(0.1, 0.4) * (0.14 - z)
    brim = rng.choice([0, 0.05]) * smoothstep(0.03, 0, above) * smoothstep(0, 0.12, z + rng.choice([0, 0.3]))
    vertices = head.vertices + (rng.uniform(0.008, 0.03) + brim)[:, None] * head.normals
    triangles = model.exterior[
        (above[model.exterior].max(axis=1) > 0) & (model.regions["ears"][model.exterior[:, 0]] == 0)
    ]
    pixels, rows = canvas.fragments(vertices, triangles, 500 * (x + z), 500 * y, above, light.gains(head.normals))
    canvas.lay(pixels, rows[:, 0], look_up(cloth, rows[:, 1:3]) * rows[:, 4:], OTHER, smoothstep(0, 0.002, rows[:, 3]))


def draw_beard(
    canvas: Canvas, pixels: IntArray, zone: FloatArray, colour: FloatArray, rng: np.random.Generator
) -> None:
    """From stubble, which still counts as skin, to a full beard."""
    pixels, zone, size = pixels[zone > 0.05], zone[zone > 0.05], canvas.shape[0]
    bristles = noise(rng, int(rng.integers(60, 250)), 250, size).ravel()[pixels]
    density = rng.uniform(0.25, 1.1) * smoothstep(0.1, 1, zone + 0.15 * noise(rng, 12, 12, size).ravel()[pixels])
    skin = canvas.colours[pixels]
    shade = skin[:, 1:2] / (skin[:, 1].mean() + 1) if len(pixels) else 1
    opacity = np.clip(density * (1 + 0.25 * bristles), 0, 1)
    canvas.colours[pixels] += opacity[:, None] * (colour * shade * np.exp(0.3 * bristles)[:, None] - skin)
    canvas.materials[pixels[density > 0.3]] |= FACIAL_HAIR
    canvas.materials[pixels[density > 0.55]] = FACIAL_HAIR
