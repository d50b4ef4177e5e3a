"""Another maker's expression and colour coefficients for a fitted head."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.fitting.camera import Camera
from lifemask.fitting.contours import head_depths
from lifemask.fitting.shading_term import HIDDEN
from lifemask.geometry.mesh import dot, one_in_each_cell, smoothstep, unit, vertex_normals
from lifemask.model.morphable import MorphableModel, blend
from lifemask.perception.classes import Material
from lifemask.perception.crop import sample
from lifemask.perception.observation import Observation

SPACING = 0.003  # metres between the vertices that are compared
# Wide, since neighbours err together. Metres, and sRGB from 0 to 1.
EXPRESSION_NOISE, COLOUR_NOISE = 0.003, 0.15
LIGHT_ROUNDS, LIGHT_PRIOR = 3, 1.0
QUADRATIC = ((0, 0), (1, 1), (0, 1), (0, 2), (1, 2))


@lru_cache(maxsize=4)
def _samples(model: MorphableModel) -> IntArray:
    face = np.flatnonzero(model.regions["face"] * model.regions["exterior"] > 0.5)
    return np.concatenate([face[one_in_each_cell(model.mean[face], SPACING)], *model.lines.values()])


@lru_cache(maxsize=4)
def _expression_system(model: MorphableModel) -> tuple[FloatArray, FloatArray]:
    """The basis at the samples, and the Cholesky factor of its normal equations."""
    assert model.own
    basis = np.concatenate(model.own.expressions[_samples(model)]).astype(float) / EXPRESSION_NOISE
    return basis, np.linalg.cholesky(basis.T @ basis + np.eye(basis.shape[1]))


def own_expression(model: MorphableModel, offsets: FloatArray) -> dict[str, float]:
    """The likeliest values within the keys' range that give these (V, 3) offsets from the neutral head."""
    if not (model.own and model.own.expression_names):
        return {}
    from scipy.optimize import lsq_linear  # slow to import

    basis, factor = _expression_system(model)
    goals = np.linalg.solve(factor, basis.T @ offsets[_samples(model)].ravel() / EXPRESSION_NOISE)
    weights = lsq_linear(factor.T, goals, model.own.expression_range, "bvls").x.clip(*model.own.expression_range)
    return dict(zip(model.own.expression_names, weights.tolist(), strict=True))


def own_colour(model: MorphableModel, views: Iterable[tuple[FloatArray, Camera, Observation]]) -> FloatArray | None:
    """(C,) standard deviations, from each photo and the working mesh as fitted to it.

    Each photo has a white light of its own, which on average neither brightens nor darkens the face.
    """
    if model.own is None or model.own.colour_basis is None:
        return None
    mean, basis = model.colours[_samples(model)], model.own.colour_basis[_samples(model)]
    seen, coefficients = [_seen_colours(model, *view) for view in views], np.zeros(basis.shape[2])
    for _ in range(LIGHT_ROUNDS):
        weights, pulls = np.zeros((len(mean), 1)), np.zeros_like(mean)
        for colours, normals, trust in seen:
            lit = _shading(colours, mean + blend(basis, coefficients), normals, trust)
            weights += (trust * lit**2)[:, None] / len(seen)
            pulls += (trust * lit)[:, None] * (colours - lit[:, None] * mean) / len(seen)
        design = (np.sqrt(weights[..., None], dtype=np.float32) * basis).reshape(-1, len(coefficients))
        system = design.T @ design + COLOUR_NOISE**2 * np.eye(len(coefficients))
        coefficients = np.linalg.solve(system, np.tensordot(pulls.astype(np.float32), basis, 2))
    return coefficients


def _seen_colours(
    model: MorphableModel, surface: FloatArray, camera: Camera, seen: Observation
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """At the samples: colours, normals, and how well the photo shows them."""
    assert model.stand_in
    anchors = model.stand_in.anchors[_samples(model)]
    places, normals = anchors.on(surface), unit(anchors.on(vertex_normals(surface, model.working.exterior)))
    pixels = camera.project(places)
    materials = seen.dense.materials_at(pixels[None])[0]
    trust = smoothstep(0.2, 0.5, dot(normals, unit(camera.position - places)))
    trust *= smoothstep(0.5, 0.9, materials[:, Material.SKIN] + materials[:, Material.FACIAL_HAIR])
    trust *= camera.depths(places) < head_depths(model.working, surface, camera).at(pixels) + HIDDEN
    trust *= np.all((pixels > 0) & (pixels < seen.photo.size), axis=1)
    return sample(seen.edges.colours, seen.edges.crop.from_photo(pixels[None]))[0] / 255, normals, trust


def _shading(colours: FloatArray, albedo: FloatArray, normals: FloatArray, trust: FloatArray) -> FloatArray:
    """(P,) a quadratic in the normal, with a mean of 1."""
    terms = np.column_stack([np.ones(len(normals)), normals, *(normals[:, i] * normals[:, j] for i, j in QUADRATIC)])
    design = (np.sqrt(trust) * albedo.mean(axis=1))[:, None] * terms
    prior = np.diag(np.r_[1e-6, np.full(terms.shape[1] - 1, LIGHT_PRIOR)])
    lit = terms @ np.linalg.solve(design.T @ design + prior, design.T @ (np.sqrt(trust) * colours.mean(axis=1)))
    lit = np.maximum(lit, 0.01)
    return lit / np.average(lit, weights=trust + 1e-9)
