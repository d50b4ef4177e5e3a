"""Pairs the head's contour with jaw landmarks and with hard edges."""

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.contour_term import ContourTerm
from lifemask.fitting.contours import Contour
from lifemask.fitting.terms import ModelPoints
from lifemask.geometry.mesh import dot, smoothstep
from lifemask.model.morphable import MorphableModel
from lifemask.perception.classes import Material
from lifemask.perception.observation import Observation

# Metres at the face.
JAW_REACH, JAW_SPREAD = 0.004, 0.006
EDGE_SPREAD, MASK_SPREAD, TOLERANCE = 0.001, 0.003, 0.0015
MASK_AGREEMENT = 0.003
NEIGHBOURHOOD = 0.005  # contour points this close together count as one
SAMPLES = 49
HAIR_DOUBT = 0.8
# Hair and clothes hide the others too often.
REGION_TRUST = {"face": 1.0, "ears": 0.3, "neck": 0.15}


def match_jaw(model: MorphableModel, contour: Contour, landmarks: FloatArray, scale: float) -> ContourTerm:
    """Jaw landmarks mark the outline, not a fixed place, so each takes the nearest contour point, if one is near."""
    contour = contour[contour.points.on(model.regions["face"]) > 0.3]
    distances = _distances(landmarks, contour.pixels)
    near = distances.min(axis=1, initial=np.inf) < JAW_REACH * scale
    matched = contour[distances[near].argmin(axis=1) if near.any() else np.zeros(0, int)]
    spreads = np.full(near.sum(), JAW_SPREAD * scale)
    return ContourTerm(
        ModelPoints.of(model, matched.points), landmarks[near], matched.normals, spreads, JAW_REACH * scale
    )


def match_edges(model: MorphableModel, contour: Contour, seen: Observation, scale: float, reach: float) -> ContourTerm:
    """Each contour point takes the nearest hard edge along its normal, up to about `reach` metres away.

    Canny's edges are exact but many; the mask's outline is rough but tells which one ends the skin.
    """
    trust = contour.points.on(np.sum([weight * model.regions[name] for name, weight in REGION_TRUST.items()], axis=0))
    in_frame = np.all(
        np.abs(contour.pixels / seen.photo.size - 0.5) < 0.5 - reach * scale / np.array(seen.photo.size), axis=1
    )
    usable = in_frame & (trust > 0.1)
    contour, trust = contour[usable], trust[usable]
    if not usable.any():
        return ContourTerm(ModelPoints.of(model, contour.points), contour.pixels, contour.normals, trust, 1)
    steps = np.linspace(-2 * reach, 2 * reach, SAMPLES)
    lines = contour.pixels[:, None] + scale * steps[:, None] * contour.normals[:, None]

    materials = seen.dense.materials_at(lines)
    inside, hair = materials[..., Material.SKIN], materials[..., Material.SCALP_HAIR]
    # Hair, a beard or a hand over the contour hides it. Hair beside it may lie behind the face or in front.
    trust = trust * smoothstep(0.5, 0.9, inside[:, 0]) * (1 - HAIR_DOUBT * hair[:, -1]) + 1e-6
    trust *= smoothstep(0.5, 0.2, materials[..., Material.FACIAL_HAIR].max(axis=1)) + 1e-6
    outlined = (inside[:, 0] > 0.7) & (inside[:, -1] < 0.3)
    outline = (inside.mean(axis=1) - 0.5) * 4 * reach

    strength = seen.edges.along(lines)
    before, middle, after = strength[:, :-2], strength[:, 1:-1], strength[:, 2:]
    peaks = (middle > before) & (middle >= after)
    places = (
        steps[1:-1]
        + (steps[1] - steps[0]) * 0.5 * (after - before) / np.maximum(2 * middle - before - after, 1e-6) * peaks
    )
    remoteness = (places / reach) ** 2 + outlined[:, None] * ((places - outline[:, None]) / MASK_AGREEMENT) ** 2
    scores = peaks * middle * np.exp(-remoteness / 2)
    best = np.arange(len(scores)), scores.argmax(axis=1)
    sharp = peaks[best] & (remoteness[best] < 4)
    clarity = scores[best] / np.maximum(scores.sum(axis=1), 1e-9)

    crowding = np.maximum(1 - _distances(contour.pixels, contour.pixels) / (NEIGHBOURHOOD * scale), 0).sum(axis=1)
    spreads = np.where(sharp, EDGE_SPREAD / np.maximum(clarity, 0.1), MASK_SPREAD) * np.sqrt(crowding / trust)
    targets = contour.pixels + scale * np.where(sharp, places[best], outline)[:, None] * contour.normals
    kept = (sharp | outlined) & (trust > 0.01)
    points = ModelPoints.of(model, contour.points[kept])
    return ContourTerm(points, targets[kept], contour.normals[kept], scale * spreads[kept], TOLERANCE * scale)


def _distances(some: FloatArray, others: FloatArray) -> FloatArray:
    gaps = some[:, None] - others
    return np.sqrt(dot(gaps, gaps))
