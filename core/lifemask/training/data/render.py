"""Heads of known shape, in skins from photos, relit and dressed."""

from dataclasses import replace

import numpy as np

from lifemask.arrays import ByteArray, FloatArray
from lifemask.fitting.depth import DepthMap
from lifemask.geometry.mesh import smoothstep
from lifemask.perception.framing import HEAD_CENTRE
from lifemask.training.data.annotate import Staged, annotate
from lifemask.training.data.backdrop import backdrop
from lifemask.training.data.canvas import Canvas
from lifemask.training.data.hair import draw_beard, draw_hair, draw_hat
from lifemask.training.data.light import Light
from lifemask.training.data.population import Population
from lifemask.training.data.props import draw_glasses, draw_shoulders
from lifemask.training.data.sample import NOBODY, SCALP_HAIR, SKIN, Sample
from lifemask.training.data.sitters import GESTURES, RARER_GESTURES, random_camera, random_expression
from lifemask.training.data.skin import Skin
from lifemask.training.data.zones import zones

SIZE, FIELD, WIDEST_YAW = 320, 0.335, 95
IRISES = np.array([(60, 40, 28), (35, 25, 20), (35, 25, 20), (95, 65, 38), (85, 110, 135), (90, 100, 70)])


def render_head(skin: Skin, scenery: ByteArray, population: Population, rng: np.random.Generator) -> Sample:
    """`scenery` is another photo, for the background and clothes."""
    model = skin.head.model
    gesture = random_expression(rng, GESTURES) | random_expression(rng, GESTURES + RARER_GESTURES)
    added = np.array([gesture.get(name, 0.0) for name in model.expression_names])
    # A smile's creases are in the skin, so the photo's own expression stays unless it is faint.
    kept = skin.head.expression * (skin.head.expression.max() > 0.45 or rng.random() < 0.3)
    expression, camera = np.maximum(kept, added), random_camera(HEAD_CENTRE, FIELD, SIZE, WIDEST_YAW, rng)
    identity, offsets = population.identity(skin.head.identity, rng), population.quirks(expression, rng)
    true = head = Staged(model, identity, expression, camera, offsets)
    # A beard stands off the face, while the labels stay on the skin beneath it.
    if growth := rng.random() ** 2 * (rng.random() < 0.15):
        head = replace(true, offsets=offsets + 0.012 * growth * zones(model)["beard"][:, None] * true.normals)
    canvas, light = Canvas(backdrop(scenery, SIZE, rng), head.camera), Light.random(head.camera, rng)

    bald = rng.random() < 0.2
    # Plain skin leaves only the shading to go by, which teaches depth.
    plain = min(rng.uniform(0.5, 1.3), 1) * (rng.random() < 0.4)
    # Brows grow higher or lower on the same bone.
    slide = np.outer(zones(model)["around brows"], [0, rng.normal(0, 0.0015) * skin.head.scale])
    pixels, beard = skin.draw(canvas, head, *_paint(skin, head, bald, plain, rng), light.on_head(head, rng), slide)
    depth = DepthMap(canvas.depths.reshape(SIZE, SIZE).copy(), np.zeros(2), 1)
    hair = (
        skin.hair * rng.uniform(0.7, 1.3)
        if rng.random() < 0.8
        else rng.uniform(90, 200) * np.array([1, 0.85, 0.7]) ** rng.uniform(0, 1.5)
    )
    if growth:
        draw_beard(canvas, pixels, beard, hair, 0.25 + 0.85 * growth**0.4, rng)
    if rng.random() < 0.9:
        draw_shoulders(canvas, skin.tone, backdrop(scenery, 96, rng), light, rng)
    if rng.random() < 0.12:
        draw_glasses(canvas, head, rng)
    if not bald and rng.random() < 0.75:
        draw_hair(canvas, head, hair, light, rng)
    if rng.random() < 0.06:
        draw_hat(canvas, head, backdrop(scenery, 96, rng), light, rng)
    sample = annotate(*canvas.developed(rng.uniform(0.4, 0.7)), true, depth, camera.project(true.vertices), exact=True)
    return replace(sample, person=np.array([NOBODY]) if plain > 0.8 else skin.person)


def _paint(
    skin: Skin, head: Staged, bald: bool, plain: float, rng: np.random.Generator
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
    marked = [zone["features"], np.maximum(zone["brows"], regions["lips"]), 0 * trust][rng.choice(3, p=[0.6, 0.3, 0.1])]
    trust *= 1 - plain * (1 - marked)
    # The photo's own eyes and teeth look more real, but only while they and the lids and lips stay as they were.
    change = np.abs(head.expression - skin.head.expression)
    eye_keys = np.char.startswith(model.expression_names, "eye")
    for members, keys in ((parts["eyes"], eye_keys), (np.r_[parts["teeth"], parts["tongue"]], ~eye_keys)):
        if change[keys].max() < 0.25 and not plain:
            trust[members] = smoothstep(0, 0.3, skin.head.camera.rotation[2, 2] - 0.5)
    picture = skin.unlit if plain or rng.random() < 0.75 else skin.picture
    return picture, trust, fill, np.where(hairy > 0.5, SCALP_HAIR, SKIN)
