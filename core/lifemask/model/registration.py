"""Brings a head onto another surface, and pairs their points."""

from dataclasses import dataclass

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import area_normals, dot, unit, vertex_normals
from lifemask.geometry.nearest import Surface
from lifemask.geometry.rigid import Similarity, similarity_motions
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import blend

# Expected gap between the surfaces in each round, metres. Starting wide keeps the head stiff until it is near.
COARSE_TO_FINE = tuple(np.geomspace(0.03, 0.0003, 16))
LANDMARK_SPREAD = 0.001
SAMPLES = 12000
INDEPENDENT_POINTS = 2000  # a denser target says no more, and must not overpower the prior


@dataclass(frozen=True)
class Template:
    """The head that is moved. With no basis it only turns, shifts and scales."""

    vertices: FloatArray  # (V, 3)
    triangles: IntArray  # the part of it that may be matched
    landmarks: SurfacePoints
    basis: FloatArray | None = None  # (V, 3, K) one standard deviation each


@dataclass(frozen=True)
class Registration:
    coefficients: FloatArray  # (K,)
    placement: Similarity  # template space -> target space
    vertices: FloatArray  # (V, 3) the deformed template in target space


def fit_to_points(
    template: Template,
    points: FloatArray,
    landmarks: FloatArray,
    normals: FloatArray | None = None,
    spreads: tuple[float, ...] = COARSE_TO_FINE,
    landmark_spread: float | FloatArray = LANDMARK_SPREAD,
    start: Registration | None = None,
) -> Registration:
    """Point-to-plane ICP over a similarity transform and the basis; without a `start`, `landmarks` give one.

    The points may cover only part of the template. Those far from it, in units of the round's spread, count less.
    """
    basis = np.zeros((len(template.vertices), 3, 0)) if template.basis is None else template.basis
    modes = basis.shape[2]
    placement = Similarity.between(template.landmarks.on(template.vertices), landmarks)
    coefficients = np.zeros(modes)
    if start:
        placement, coefficients[: len(start.coefficients)] = start.placement, start.coefficients
    vertices = template.vertices + blend(basis, coefficients)
    for spread in spreads:
        placed = placement(vertices)
        nearest, directions = Surface(placed, template.triangles).nearest(points, normals)
        gaps = points - nearest.on(placed)
        weights = np.sqrt(INDEPENDENT_POINTS / len(points)) / spread / (1 + dot(gaps, gaps) / (3 * spread) ** 2)
        # Each row measures one surface point along one direction: its normal, or an axis for a landmark.
        thrice = np.repeat(np.arange(len(landmarks)), 3)
        axes = np.tile(np.eye(3), (len(landmarks), 1)) / landmark_spread
        jacobians, residuals = [], []
        for where, along, goals in (
            (nearest, directions * weights[:, None], points),
            (template.landmarks[thrice], axes, landmarks[thrice]),
        ):
            here = where.on(placed)
            rigid = np.einsum("pd,pdm->pm", along, similarity_motions(here))
            local = (placement.scale * along @ placement.rotation).astype(basis.dtype)
            jacobians.append(np.hstack([np.einsum("pd,pdk->pk", local, where.on(basis)), rigid]))
            residuals.append(dot(along, goals - here))
        # With a basis the scale stays as the landmarks set it; growing would make every mode cheaper without end.
        jacobian, prior = np.vstack(jacobians), np.r_[np.ones(modes), np.zeros(6), 1e15 if modes else 0]
        gradient = jacobian.T @ np.concatenate(residuals) - np.pad(coefficients, (0, 7))
        step = np.linalg.solve(jacobian.T @ jacobian + np.diag(prior), gradient)
        coefficients, placement = coefficients + step[:modes], placement.then(step[modes:])
        vertices = template.vertices + blend(basis, coefficients)
    return Registration(coefficients, placement, placement(vertices))


@dataclass(frozen=True)
class Correspondence:
    registration: Registration
    on_target: SurfacePoints  # the twin of each template vertex
    gaps: FloatArray  # (V,) distance to it; large where the target lacks that part of the head


def register(template: Template, vertices: FloatArray, triangles: IntArray, landmarks: FloatArray) -> Correspondence:
    """Registers the template to a head mesh of any topology, in metres, on which its landmarks lie at `landmarks`."""
    samples, normals = scatter(vertices, triangles, SAMPLES)
    fitted = fit_to_points(template, samples, landmarks, normals)
    twins, _ = Surface(vertices, triangles).nearest(
        fitted.vertices, vertex_normals(fitted.vertices, template.triangles)
    )
    return Correspondence(fitted, twins, np.linalg.norm(twins.on(vertices) - fitted.vertices, axis=1))


def scatter(
    vertices: FloatArray, triangles: IntArray, count: int, emphasis: FloatArray | float = 1.0
) -> tuple[FloatArray, FloatArray]:
    """Points and their normals, spread by area so that finely meshed nostrils and lips do not outvote the rest."""
    normals = area_normals(vertices, triangles)
    covered = (emphasis * np.linalg.norm(normals, axis=1)).cumsum()
    chosen = np.searchsorted(covered, np.linspace(0, covered[-1], count, endpoint=False))
    samples = SurfacePoints(triangles[chosen], np.random.default_rng(0).dirichlet(np.ones(3), count))
    return samples.on(vertices), unit(normals[chosen])
