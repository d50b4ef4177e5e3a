"""Turns a labelled photo to a larger yaw in 3D, surroundings and all, as 300W-LP did (Zhu et al. 2016)."""

import cv2
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.camera import Y_DOWN, Camera
from lifemask.fitting.depth import DepthMap
from lifemask.geometry.mesh import smoothstep
from lifemask.training.data.annotate import Staged, annotate
from lifemask.training.data.backdrop import backdrop
from lifemask.training.data.canvas import Canvas, grid_triangles, look_up
from lifemask.training.data.sample import SCALP_HAIR, SKIN, Sample
from lifemask.training.data.skin import Skin

SIZE, FIELD, CELLS = 256, 0.37, 24
LEAST_TURN, MOST_TURN, WIDEST_YAW = 15, 60, 92


def turn_photo(skin: Skin, rng: np.random.Generator) -> Sample:
    source, model = skin.head, skin.head.model
    middle = source.vertices[model.topology.parts["eyes"]].mean(axis=0) - [0, 0.02, 0.055]
    yaw, pitch = source.camera.angles(middle)
    side = np.sign(yaw + rng.normal(0, 3))
    turn = rng.triangular(LEAST_TURN, most := np.clip(WIDEST_YAW - abs(yaw), LEAST_TURN + 1, MOST_TURN), most)
    distance = source.camera.depths(middle[None])[0]
    camera = Camera.orbiting(middle, yaw + side * turn, pitch + rng.normal(0, 8), distance, FIELD, SIZE)
    head, canvas = (
        Staged(model, source.identity, source.expression, camera),
        Canvas(backdrop(skin.picture, SIZE, rng), camera),
    )

    hairy = model.regions["scalp"]
    fill = skin.tone * 0.85 + hairy[:, None] * (skin.hair - skin.tone * 0.85)
    # A shoulder or a strand that crosses the head stays on it; only the unseen back is filled.
    trust = np.where(
        model.regions["face"] + (model.regions["exterior"] < 1) > 0.5, 1, smoothstep(-0.1, 0.15, source.facing)
    )
    unlit = np.tile([1.0, 1, 1, 0], (len(trust), 1))
    skin.draw(canvas, head, skin.picture, trust, fill, np.where(hairy > 0.5, SCALP_HAIR, SKIN), unlit)
    depth = DepthMap(canvas.depths.reshape(SIZE, SIZE).copy(), np.zeros(2), 1)

    places, surroundings = _surroundings(skin, middle, side)
    pixels, rows = canvas.fragments(surroundings, grid_triangles(CELLS, CELLS), places)
    materials = look_up(skin.materials, rows[:, 1:], cv2.INTER_NEAREST)
    # Only hair may cover the head, and not where the sheet merely grazes it.
    shown = np.isinf(canvas.depths[pixels]) | ((rows[:, 0] + 0.03 < canvas.depths[pixels]) & (materials == SCALP_HAIR))
    canvas.lay(pixels[shown], rows[shown, 0], look_up(skin.picture, rows[shown, 1:]), materials[shown])
    return annotate(*canvas.developed(0.4), head, depth, camera.project(head.vertices), exact=False)


def _surroundings(skin: Skin, middle: FloatArray, side: float) -> tuple[FloatArray, FloatArray]:
    """The photo as a sheet through the head, folded back on the side that comes into view: its pixels and 3D points."""
    camera, steps = skin.head.camera, np.linspace(0, len(skin.picture), CELLS)
    places = np.stack(np.meshgrid(steps, steps), axis=2).reshape(-1, 2)
    across = side * (places - camera.project(middle[None])) @ (camera.rotation[:2, 0] * Y_DOWN) / skin.head.scale
    depths = (
        camera.depths(middle[None]) + 0.005 + 0.06 * smoothstep(0.08, 0.12, across) + 0.6 * np.maximum(across - 0.08, 0)
    )
    rays = np.column_stack([(places - camera.principal_point) * Y_DOWN / camera.focal_length, -np.ones(len(places))])
    return places, (rays * depths[:, None] - camera.translation) @ camera.rotation
