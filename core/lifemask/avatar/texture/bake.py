"""Bakes the photos into one texture, and fills what none of them shows."""

from collections.abc import Sequence

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray
from lifemask.avatar.atlas import atlas
from lifemask.avatar.texture.maps import Maps, Sighting
from lifemask.avatar.texture.projection import COARSE, project_photo
from lifemask.geometry.mesh import smoothstep
from lifemask.model.morphable import MorphableModel

PAINT_SIZE = 1024  # for the eyes and the mouth, which are painted from vertex colours
MIN_TEXELS = 30
LUMA = np.array([0.3, 0.59, 0.11], np.float32)


def bake_maps(model: MorphableModel, sightings: Sequence[Sighting], size: int) -> Maps:
    names = ("exterior", "face", "scalp", "neck", "ears", "iris")
    painted = atlas(model.topology, COARSE).paint(np.column_stack([model.regions[name] for name in names]))
    regions = dict(zip(names, np.moveaxis(painted, 2, 0), strict=True))

    photo = np.zeros((size, size, 3), np.uint8)
    total, trust = np.zeros((2, COARSE, COARSE), np.float32)
    irises, whites = [], []
    for sighting in sightings:
        projection = project_photo(model, sighting.surface, sighting.camera, sighting.seen, size)
        small = _coarse(projection.colours)
        its_trust = projection.trust * _plausibility(small, projection.trust, regions)
        weight = its_trust * np.maximum(projection.directness, 0) ** 4 + 1e-12
        photo = _mix(photo, projection.colours, weight / (total + weight)) if total.any() else projection.colours
        total, trust = total + weight, np.maximum(trust, its_trust)
        irises.append(small[projection.eyes_seen & (regions["iris"] > 0.9)])
        whites.append(small[projection.eyes_seen & (regions["iris"] == 0)])

    trust = np.minimum(trust, cv2.GaussianBlur(trust, (0, 0), 2) * 1.1)
    # The far cheek of a turned face is dark and smeared, so it gives way to the near one.
    clarity = cv2.GaussianBlur(total, (0, 0), 6)
    trust *= 1 - trust[:, ::-1] * smoothstep(1.5, 6, clarity[:, ::-1] / clarity)
    mirror_trust = (1 - trust) * trust[:, ::-1] * regions["exterior"]
    photo = _mix(photo, cv2.flip(photo, 1), mirror_trust / (trust + mirror_trust + 1e-6))
    trust += mirror_trust

    small = _coarse(photo)
    skin = _typical(small, trust * regions["face"], 255 * model.colours[model.regions["face"] > 0.9].mean(axis=0))
    hair = _typical(small, trust * regions["scalp"], skin)
    scalp = regions["scalp"][..., None]
    fill = (1 - scalp) * _spread(small, trust * (1 - regions["scalp"]), skin)
    fill += scalp * _spread(small, trust * regions["scalp"], hair)
    colours = _inner_colours(model, np.vstack(irises), np.vstack(whites), skin)
    inner = cv2.convertScaleAbs(atlas(model.topology, PAINT_SIZE).paint(colours))
    base = _mix(inner, _enlarge(cv2.convertScaleAbs(fill), PAINT_SIZE), regions["exterior"] ** 4)
    return Maps(_mix(_enlarge(base, size), photo, trust))


def _plausibility(colours: FloatArray, trust: FloatArray, regions: dict[str, FloatArray]) -> FloatArray:
    """0 where the neck or an ear has another colour than the face, since that is a collar or hair."""
    skin = _typical(colours, trust * regions["face"], np.full(3, 128.0))
    logs = cv2.log(cv2.blur(colours, (3, 3)) + 12) - np.log(skin + 12).astype(np.float32)
    brightness = logs @ LUMA
    tint = np.hypot(logs[..., 0] - logs[..., 1], logs[..., 1] - logs[..., 2])
    alike = smoothstep(0.2, 0.11, tint) * smoothstep(-0.85, -0.55, brightness) * smoothstep(0.4, 0.25, brightness)
    unlike = cv2.blur(cv2.dilate(np.asarray(1 - alike, np.float32), np.ones((7, 7))), (7, 7))
    return 1 - np.maximum(regions["neck"], regions["ears"]) * unlike


def _inner_colours(model: MorphableModel, irises: FloatArray, whites: FloatArray, skin: FloatArray) -> FloatArray:
    """(V, 3) the model's own colours, 0..255, with the person's iris and at the photo's exposure."""
    brightest = np.percentile(whites @ LUMA, 85) if len(whites) > MIN_TEXELS else 0
    colours = 255 * model.colours * np.clip(1.1 * np.maximum(brightest, skin @ LUMA) / 225, 0.6, 1)
    if len(irises) > MIN_TEXELS:
        iris = model.regions["iris"][:, None]
        # Highlights and stray white only ever brighten the samples.
        darker = irises[irises @ LUMA <= np.percentile(irises @ LUMA, 75)]
        colours *= 1 + iris * (np.median(darker, axis=0) / np.average(colours, axis=0, weights=iris[:, 0]) - 1)
    return colours


def _typical(colours: FloatArray, weights: FloatArray, fallback: FloatArray) -> FloatArray:
    chosen = colours[::2, ::2][weights[::2, ::2] > 0.4]
    return np.median(chosen, axis=0) if len(chosen) > MIN_TEXELS else fallback


def _spread(colours: FloatArray, weights: FloatArray, typical: FloatArray) -> FloatArray:
    """Carries the weighted colours outwards, fading into the typical one with distance."""
    levels = [np.dstack([colours * weights[..., None], weights])]
    while len(levels[-1]) > 32:
        levels.append(cv2.pyrDown(levels[-1]))
    filled = np.broadcast_to(typical, (16, 16, 3)).astype(np.float32)
    for level in reversed(levels):
        filled = level[..., :3] + (1 - level[..., 3:]) * cv2.pyrUp(filled)
    return filled


def _coarse(picture: ByteArray) -> FloatArray:
    return cv2.resize(picture, (COARSE, COARSE), interpolation=cv2.INTER_AREA).astype(np.float32)


def _enlarge(picture: FloatArray, size: int) -> FloatArray:
    return cv2.resize(picture, (size, size))


def _mix(under: ByteArray, over: ByteArray, cover: FloatArray) -> ByteArray:
    cover = _enlarge(cover.astype(np.float32), len(under))
    return cv2.blendLinear(under, over, 1 - cover, cover)
