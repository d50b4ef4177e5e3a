"""Pairs the head's occluding contour with jaw landmarks, and with edges along its normals."""

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.contour_term import ContourTerm
from lifemask.fitting.contours import Contour
from lifemask.fitting.edge_search import EDGE_KINDS, REACH, Search
from lifemask.fitting.terms import ModelPoints
from lifemask.geometry.mesh import distances, smoothstep
from lifemask.model.morphable import MorphableModel
from lifemask.perception.classes import Material
from lifemask.perception.observation import Observation

# Metres at the face.
JAW_REACH, JAW_SPREAD = 0.004, 0.006
TOLERANCE = 0.0015
NEIGHBOURHOOD = 0.005  # contour points this close together count as one
HAIR_DOUBT = 0.8
# Hair and clothes hide the others too often.
REGION_TRUST = {"face": 1.0, "ears": 0.3, "neck": 0.15}


def match_jaw(model: MorphableModel, contour: Contour, landmarks: FloatArray, scale: float) -> ContourTerm:
    """Jaw landmarks mark the outline, not a fixed place, so each takes the nearest contour point, if one is near."""
    contour = contour[contour.points.on(model.regions["face"]) > 0.3]
    gaps = distances(landmarks, contour.pixels)
    near = gaps.min(axis=1, initial=np.inf) < JAW_REACH * scale
    matched = contour[gaps[near].argmin(axis=1) if near.any() else np.zeros(0, int)]
    spreads = np.full(near.sum(), JAW_SPREAD * scale)
    return ContourTerm(
        ModelPoints.of(model, matched.points), landmarks[near], matched.normals, spreads, JAW_REACH * scale
    )


def match_contour(model: MorphableModel, contour: Contour, seen: Observation, scale: float, kind: str) -> ContourTerm:
    """Each point of the contour takes the nearest edge of this kind."""
    trust = contour.points.on(np.sum([weight * model.regions[name] for name, weight in REGION_TRUST.items()], axis=0))
    trust *= 1 - contour.points.on(model.guessed)
    size = np.array(seen.photo.size)
    usable = np.all(np.abs(contour.pixels - size / 2) < size / 2 - REACH * scale, axis=1) & (trust > 0.1)
    contour, trust = contour[usable], trust[usable]
    if not usable.any():
        return ContourTerm(ModelPoints.of(model, contour.points), contour.pixels, contour.normals, trust, 1)
    found = EDGE_KINDS[kind](search := Search(seen, contour, scale))
    # Hair, a beard or a hand over the contour hides it. Hair beside it may lie behind the face or in front.
    materials = search.materials
    trust *= smoothstep(0.5, 0.9, materials[:, 0, Material.SKIN])
    trust *= 1 - HAIR_DOUBT * materials[:, -1, Material.SCALP_HAIR]
    trust *= smoothstep(0.5, 0.2, materials[..., Material.FACIAL_HAIR].max(axis=1))

    kept = np.isfinite(found.spreads) & (trust > 0.01)
    contour = contour[kept]
    crowding = np.maximum(1 - distances(contour.pixels, contour.pixels) / (NEIGHBOURHOOD * scale), 0).sum(axis=1)
    spreads = scale * found.spreads[kept] * np.sqrt(crowding / trust[kept])
    targets = contour.pixels + scale * found.places[kept, None] * contour.normals
    return ContourTerm(ModelPoints.of(model, contour.points), targets, contour.normals, spreads, TOLERANCE * scale)
