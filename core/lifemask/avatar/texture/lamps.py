"""The photo's light as coloured lamps all round the head, which cast shadows and make the skin shine."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import nnls

from lifemask.arrays import FloatArray
from lifemask.avatar.texture.colour import BLACK, LUMA
from lifemask.avatar.texture.filters import quantile
from lifemask.fitting.camera import Camera
from lifemask.fitting.depth import DepthMap
from lifemask.geometry.mesh import dot, smoothstep, vertex_areas, vertex_normals
from lifemask.model.storage import embedded_model
from lifemask.model.symmetry import twins

LAMPS_A_SIDE, ROUNDS = 24, 4
BOUNCE = 0.12  # of a lamp's light reaches its shadow
# A photo shows the skin's true tone where 70% of the face is darker; or, if most of it is in shade, near its brightest.
WELL_LIT = (0.7, 1), (0.93, 0.7)
GLOSS = 0.1  # the square of GGX's alpha
REFLECTANCES = 0.024, 0.03  # the least and the most for skin, head-on
MOST_VEIL = 0.32  # of the skin's weakest channel; a dim photo has less shine than its skin would suggest
OUTLIER, EVENNESS, WHITENESS = 0.2, 0.002, 0.05


@dataclass(frozen=True)
class Light:
    """A vertex shows albedo * shading + shine."""

    shading: FloatArray  # (3, V), 1 where the face is well lit
    shine: FloatArray  # (V,)
    skin: FloatArray  # (3,) the albedo of bare skin


def estimate_light(normals: FloatArray, sights: FloatArray, colours: FloatArray, bare: FloatArray) -> Light:
    """From the (3, V) linear colours of the vertices, as far as they are `bare` skin, which is taken to be even."""
    matte, glossy = _responses(normals.astype(np.float32), sights.astype(np.float32))
    areas, face = _areas(), embedded_model().regions["face"]
    used = np.flatnonzero(bare * areas > 0.01)
    shares, on_face = (bare * areas)[used], (bare * areas * (face + 0.1))[used]
    if len(used) < 30 or not quantile(on_face, on_face):  # too little bare skin to read a light from
        return Light(np.ones_like(colours), 0 * bare, quantile(colours, areas * face))
    colours, diffuse, specular = colours[:, used].astype(float), matte[used], glossy[used]
    grey, skin, gloss = LUMA @ colours, quantile(colours, on_face) + BLACK, 0.0
    expected, fitting = grey, np.ones(len(used))
    for _ in range(ROUNDS):
        weights = shares * fitting / shares.sum() / (expected + 0.15 * (LUMA @ skin)) ** 2
        design = (LUMA @ skin) * diffuse + gloss * specular
        lamps = _nonnegative(design, grey, weights, np.zeros(design.shape[1]), EVENNESS) + 1e-6
        expected = design @ lamps
        fitting = 1 / (1 + (np.log((grey + BLACK) / (expected + BLACK)) / OUTLIER) ** 2)
        lamps /= max(level * quantile(diffuse @ lamps, on_face, share) for share, level in WELL_LIT)
        skin, gloss = _materials(diffuse @ lamps, specular @ lamps, colours, on_face * fitting)
    weights = shares * fitting / shares.sum() / (diffuse @ lamps + 0.15) ** 2
    lit = (colours - gloss * specular @ lamps) / skin[:, None]
    shading = np.stack([matte @ _nonnegative(diffuse, channel, weights, lamps, WHITENESS) for channel in lit])
    return Light(shading.astype(np.float32), (gloss * glossy @ lamps).astype(np.float32), skin.astype(np.float32))


def _materials(
    shading: FloatArray, shine: FloatArray, colours: FloatArray, weights: FloatArray
) -> tuple[FloatArray, float]:
    """The skin's albedo, and how much it reflects. Shine is white, which tells it from shading."""
    along = weights * shading / (weights @ shading**2)
    dull, veil = colours @ along, shine @ along
    apart = shine - veil * shading
    gloss = colours.mean(axis=0) @ (weights * apart) / (weights @ apart**2 + 1e-12)
    gloss = min(np.clip(gloss, *REFLECTANCES), MOST_VEIL * dull.min() / (veil + 1e-9))
    return np.maximum(dull - gloss * veil, BLACK), gloss


def _nonnegative(
    design: FloatArray, targets: FloatArray, weights: FloatArray, prior: FloatArray, stiffness: float
) -> FloatArray:
    weighted = design.T * weights
    root = np.linalg.cholesky(weighted @ design + stiffness * np.eye(len(prior)))
    return nnls(root.T, np.linalg.solve(root, weighted @ targets + stiffness * prior), maxiter=50 * len(prior))[0]


def _responses(normals: FloatArray, sights: FloatArray) -> tuple[FloatArray, FloatArray]:
    """(V, lamps) what each lamp gives to a white matte head, and to a glossy one. The last is an even glow."""
    directions, reach = lamps_around()
    cosines = normals @ directions.T
    lit = np.maximum(cosines + 0.1, 0) / 1.1  # skin carries light a little round the edge
    halfway = np.maximum(cosines + dot(normals, sights)[:, None], 0) ** 2 / (2.001 + 2 * sights @ directions.T)
    lobes = GLOSS / 4 / (np.minimum(halfway, 1) * (GLOSS - 1) + 1) ** 2 * np.minimum(4 * lit, 1)
    glow = np.ones((len(normals), 1), np.float32)
    return np.hstack([lit * (BOUNCE + (1 - BOUNCE) * reach), glow]), np.hstack([lobes * reach, 0 * glow])


@cache
def lamps_around() -> tuple[FloatArray, FloatArray]:
    """(lamps, 3) directions and (V, lamps) which vertices they reach. The mean head's shadows are near enough."""
    model, steps = embedded_model(), np.arange(LAMPS_A_SIDE) + 0.5
    x, turns = steps / LAMPS_A_SIDE, steps * np.pi * (3 - 5**0.5)
    directions = np.column_stack([x, np.sqrt(1 - x**2) * np.sin(turns), np.sqrt(1 - x**2) * np.cos(turns)])
    lifted, reach = model.mean + 0.003 * vertex_normals(model.mean, model.topology.triangles), []
    for x, y, z in directions:
        lamp = Camera.orbiting(model.face_centre, np.degrees(np.arctan2(x, z)), -np.degrees(np.arcsin(y)), 5, 1, 1)
        nearest = DepthMap.render(model.mean, model.exterior, lamp, 96).at(lamp.project(lifted))
        reach.append(smoothstep(0.009, 0.002, lamp.depths(lifted) - nearest))
    left = np.array(reach, np.float32).T
    return np.vstack([directions, directions * [-1, 1, 1]]).astype(np.float32), np.hstack([left, left[twins(model)]])


@cache
def _areas() -> FloatArray:
    """(V,) of the outer skin, 1 for a vertex of the cheek or a larger one."""
    model = embedded_model()
    return np.minimum(vertex_areas(model.mean, model.exterior) / 40e-6, 1)
