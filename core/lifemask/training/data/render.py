"""Heads of known shape, in skins from photos, relit and dressed."""

import numpy as np

from lifemask.arrays import ByteArray, FloatArray
from lifemask.fitting.depth import DepthMap
from lifemask.geometry.mesh import smoothstep
from lifemask.model.morphable import MorphableModel
from lifemask.training.data.annotate import Staged, annotate
from lifemask.training.data.backdrop import backdrop
from lifemask.training.data.canvas import Canvas
from lifemask.training.data.hair import draw_beard, draw_hair, draw_hat
from lifemask.training.data.light import Light
from lifemask.training.data.props import draw_glasses, draw_shoulders
from lifemask.training.data.sample import SCALP_HAIR, SKIN, Sample
from lifemask.training.data.sitters import GESTURES, RARER_GESTURES, random_camera, random_expression
from lifemask.training.data.skin import Skin
from lifemask.training.data.zones import zones

SIZE, FIELD, WIDEST_YAW = 288, 0.37, 95
WAVES, WAVE_NUMBER, QUIRK = 12, 28, 0.0007  # radians per metre; metres
IRISES = np.array([(60, 40, 28), (35, 25, 20), (35, 25, 20), (95, 65, 38), (85, 110, 135), (90, 100, 70)])


def render_head(skin: Skin, scenery: ByteArray, scanned: FloatArray | None, rng: np.random.Generator) -> Sample:
    """`scanned` maps ICT-FaceKit's identities to ours; `scenery` is another photo, for the background and clothes."""
    model = skin.head.model
    gesture = random_expression(rng, GESTURES) | random_expression(rng, GESTURES + RARER_GESTURES)
    added = np.array([gesture.get(name, 0.0) for name in model.expression_names])
    # A smile's creases are in the skin, so the photo's own expression stays unless it is faint.
    kept = skin.head.expression * (skin.head.expression.max() > 0.45 or rng.random() < 0.3)
    identity = _random_identity(skin.head.identity, scanned, rng)
    middle = model.shape(identity)[model.topology.parts["eyes"]].mean(axis=0) - [0, 0.02, 0.04]
    camera = random_camera(middle, FIELD, SIZE, WIDEST_YAW, rng)
    head = Staged(model, identity, np.maximum(kept, added), camera, _quirks(model, rng))
    canvas, light = Canvas(backdrop(scenery, SIZE, rng), head.camera), Light.random(head.camera, rng)

    bald = rng.random() < 0.15
    pixels, beard = skin.draw(canvas, head, *_paint(skin, head, bald, rng), light.on_head(head, rng))
    depth = DepthMap(canvas.depths.reshape(SIZE, SIZE).copy(), np.zeros(2), 1)
    hair = (
        skin.hair * rng.uniform(0.7, 1.3)
        if rng.random() < 0.8
        else rng.uniform(90, 200) * np.array([1, 0.85, 0.7]) ** rng.uniform(0, 1.5)
    )
    if rng.random() < 0.15:
        draw_beard(canvas, pixels, beard, hair, rng)
    if rng.random() < 0.9:
        draw_shoulders(canvas, skin.tone, backdrop(scenery, 96, rng), light, rng)
    if rng.random() < 0.15:
        draw_glasses(canvas, head, rng)
    if not bald and rng.random() < 0.8:
        draw_hair(canvas, head, hair, light, rng)
    if rng.random() < 0.08:
        draw_hat(canvas, head, backdrop(scenery, 96, rng), light, rng)
    return annotate(
        *canvas.developed(rng.uniform(0.4, 0.7)), head, depth, head.camera.project(head.vertices), exact=True
    )


def _random_identity(fitted: FloatArray, scanned: FloatArray | None, rng: np.random.Generator) -> FloatArray:
    variety, choice = rng.normal(size=len(fitted)), rng.random()
    if scanned is not None and choice < 0.45:
        return scanned @ np.append(rng.normal(size=scanned.shape[1] - 1), 1) + 0.2 * variety
    # A fitted identity is nearer the mean than its owner, so it gets some variety back.
    return fitted + 0.6 * variety if choice < 0.8 else 0.9 * variety


def _quirks(model: MorphableModel, rng: np.random.Generator) -> FloatArray:
    """(V, 3) smooth offsets, since the model's own heads are all symmetric and real ones are not."""
    phases = model.mean @ rng.normal(0, WAVE_NUMBER, (3, WAVES)) + rng.uniform(0, 2 * np.pi, WAVES)
    return np.sin(phases.astype(np.float32)) @ rng.normal(0, QUIRK * (2 / WAVES) ** 0.5, (WAVES, 3))


def _paint(
    skin: Skin, head: Staged, bald: bool, rng: np.random.Generator
) -> tuple[ByteArray, FloatArray, FloatArray, FloatArray]:
    """The photo, how far each vertex takes it, and the colour and material that it has otherwise."""
    model, zone = head.model, zones(head.model)
    regions, parts = model.regions, model.topology.parts
    outside, hairy = regions["exterior"], regions["scalp"] * (not bald)
    fill = 255 * model.colours * np.clip(skin.tone.mean() / 150, 0.55, 1) * rng.uniform(0.8, 1.05)
    fill += regions["iris"][:, None] * (IRISES[rng.integers(len(IRISES))] - fill)
    usual_tone = np.average(model.colours, axis=0, weights=zone["cheeks"])
    fill += outside[:, None] * (skin.tone * model.colours / usual_tone - fill)
    fill += hairy[:, None] * (skin.hair - fill)

    trust = skin.bare() * outside * (1 - regions["scalp"] * bald)
    # Plain skin leaves only the shading to go by, which teaches depth.
    plain = min(rng.uniform(0.5, 1.2), 1) * (rng.random() < 0.35)
    trust *= 1 - plain * (1 - zone["features"])
    # The photo's own eyes and teeth look more real, but only while they and the lids and lips stay as they were.
    change = np.abs(head.expression - skin.head.expression)
    eye_keys = np.char.startswith(model.expression_names, "eye")
    for members, keys in ((parts["eyes"], eye_keys), (np.r_[parts["teeth"], parts["tongue"]], ~eye_keys)):
        if change[keys].max() < 0.25 and not plain:
            trust[members] = smoothstep(0, 0.3, skin.head.camera.rotation[2, 2] - 0.5)
    picture = skin.unlit if plain or rng.random() < 0.75 else skin.picture
    return picture, trust, fill, np.where(hairy > 0.5, SCALP_HAIR, SKIN)
