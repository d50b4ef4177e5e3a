"""Random lighting, worked out at the vertices."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.camera import Camera
from lifemask.fitting.depth import DepthMap
from lifemask.geometry.mesh import dot, unit, vertex_normals
from lifemask.model.morphable import MorphableModel
from lifemask.training.data.annotate import Staged

GAMMA = 2.2


@dataclass(frozen=True)
class Light:
    directions: FloatArray  # (3, 3) towards each lamp; the first casts shadows
    colours: FloatArray  # (3, 3) linear
    ambient: FloatArray  # (3,)
    wrap: float  # how far past its rim a lamp reaches, as a large one does

    @classmethod
    def random(cls, camera: Camera, rng: np.random.Generator) -> "Light":
        directions = unit(rng.normal(0, np.c_[[0.8, 1.2, 2]], (3, 3)) + [0, 0.5, 0] + camera.rotation[2])
        colours = rng.dirichlet([2.5, 1, 0.6, 2.5])[:, None] * np.exp(rng.normal(0, 0.13, (4, 3))) * 1.45
        return cls(directions, colours[:3], colours[3], rng.uniform(0, 0.4))

    def gains(
        self, normals: FloatArray, reach: FloatArray | float = 1.0, openness: FloatArray | float = 1.0
    ) -> FloatArray:
        """(P, 3) factors for sRGB colours."""
        direct = np.maximum(normals @ self.directions.T + self.wrap, 0) / (1 + self.wrap) * reach
        return (direct @ self.colours + (openness * (0.85 + 0.25 * normals[:, 1]))[:, None] * self.ambient) ** (
            1 / GAMMA
        )

    def on_head(self, head: Staged, rng: np.random.Generator) -> FloatArray:
        """(V, 4) gains, and the shine to add."""
        model, normals = head.model, head.normals
        openness = _openness(model)
        reach = np.column_stack(
            [_lit(model, head.vertices, normals, self.directions[0], rng.uniform(0.002, 0.007)), openness, openness]
        )
        halfway = unit(self.directions + head.camera.rotation[2])
        glints = reach * np.maximum(normals @ halfway.T, 1e-3) ** rng.uniform(6, 50)
        sheen = openness * (1 - np.abs(head.facing)) ** 4  # skin mirrors its surroundings at a glancing angle
        shine = rng.uniform(0, 130) * glints @ self.colours[:, 1] + 60 * rng.random() ** 2 * sheen
        return np.column_stack([self.gains(normals, reach, openness), shine])


def _lit(
    model: MorphableModel, vertices: FloatArray, normals: FloatArray, direction: FloatArray, softness: float
) -> FloatArray:
    yaw, pitch = np.degrees([np.arctan2(direction[0], direction[2]), -np.arcsin(direction[1])])
    lamp = Camera.orbiting(model.face_centre, yaw, pitch, 5, 1, 1)
    lifted = vertices + 0.003 * normals
    places = lamp.project(lifted) + softness * np.array([[1, 0], [0, 1], [-1, 0], [0, -1], [0, 0]])[:, None]
    nearest = DepthMap.render(vertices, model.exterior, lamp, 96).at(places)
    return np.mean(lamp.depths(lifted) < nearest + 0.002 + softness, axis=0)


@cache
def _openness(model: MorphableModel) -> FloatArray:
    """(V,) the share of the sky that each vertex sees, with the mouth a little open."""
    vertices = model.mean + 0.3 * model.expressions[:, :, model.expression_names.index("jawOpen")]
    normals = vertex_normals(vertices, model.topology.triangles)
    directions = unit(np.random.default_rng(0).normal(size=(60, 3)))
    weights = np.maximum(dot(normals, directions[:, None]), 0) + 1e-3
    seen = np.average([_lit(model, vertices, normals, one, 0.001) for one in directions], axis=0, weights=weights)
    return 0.08 + 0.92 * seen
