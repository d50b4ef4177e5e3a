"""The traits: the leading ways in which neutral faces differ, as measures taken on the dense points.

Each has a spread of 1 among people, and none changes when the head is turned, moved or scaled a little.
"""

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.geometry.mesh import dot, unit, vertex_areas, vertex_normals
from lifemask.geometry.rigid import similarity_motions
from lifemask.model.morphable import MorphableModel
from lifemask.training.data.population import Population

COUNT, PEOPLE = 128, 4000
BEYOND_THE_FACE = 1 / 16  # how much the rest of the head counts


def point_weights(model: MorphableModel) -> FloatArray:
    """(P,) near 1 on average. Points crowd on the lids and lips, where the mesh is fine too."""
    weights = model.dense.on(
        vertex_areas(model.mean, model.exterior) ** 0.25 * (model.regions["face"] + BEYOND_THE_FACE)
    )
    return np.maximum(weights / weights.mean(), 0.01)


def find_traits(model: MorphableModel, population: Population) -> tuple[FloatArray, FloatArray]:
    """The (T, P, 3) gauges that turn offsets of the dense points into traits, and people's (T,) usual traits."""
    rng, modes = np.random.default_rng(0), model.identity.shape[2]
    people = np.array([population.identity(np.zeros(modes), rng) for _ in range(PEOPLE)])
    roots = np.repeat(np.sqrt(point_weights(model)), 3)[:, None]
    motions = roots * similarity_motions(model.dense.on(model.mean)).reshape(-1, 7)
    basis = model.dense.on(model.identity).reshape(-1, modes)
    shapes = roots * basis - motions @ np.linalg.lstsq(motions, roots * basis, rcond=None)[0]
    axes, spreads, _ = np.linalg.svd(shapes @ np.linalg.cholesky(np.cov(people.T)), full_matrices=False)
    gauges = (roots * axes / spreads).T[:COUNT]
    return gauges.reshape(COUNT, -1, 3), gauges @ basis @ people.mean(axis=0)


def trait_moves(model: MorphableModel, gauges: FloatArray) -> FloatArray:
    """(T, P, 4) millimetres that one unit of each trait moves the points, and how far that is along the normal."""
    moves = gauges / point_weights(model)[:, None]
    moves *= 1000 / np.sum(moves * gauges, axis=(1, 2), keepdims=True)
    normals = unit(model.dense.on(vertex_normals(model.mean, model.topology.triangles)))
    return np.dstack([moves, dot(moves, normals)])
