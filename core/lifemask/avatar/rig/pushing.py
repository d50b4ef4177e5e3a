"""Moves skin out of the way of something solid, without denting it."""

from dataclasses import dataclass

import numpy as np

from lifemask.arrays import BoolArray, FloatArray, IntArray
from lifemask.geometry.warp import closeness
from lifemask.model.morphable import MorphableModel

LEAST_PUSH = 1e-5  # metres


@dataclass(frozen=True, eq=False)
class Cover:
    """The skin over an eyeball or the teeth."""

    vertices: IntArray  # (P,) the lining among them
    dry: BoolArray  # (P,) what must stay clear: the wet edges of lids and lips may touch
    coupling: FloatArray  # (P, P) how much of one vertex's push another takes

    @classmethod
    def around(cls, model: MorphableModel, centre: FloatArray, reach: float | FloatArray, width: float) -> "Cover":
        skin = model.topology.parts["skin"]
        vertices = skin[np.linalg.norm((model.mean[skin] - centre) / reach, axis=1) < 1]
        dry = (model.regions["exterior"] > model.regions["margins"])[vertices]
        return cls(vertices, dry, closeness(model.mean[vertices], model.mean[vertices], width))

    def pushes(self, shortfalls: FloatArray) -> FloatArray:
        """(N, P) by how much each vertex is too deep in N poses -> a smooth field that is at least that."""
        pushes = np.zeros_like(shortfalls)
        for push, shortfall in zip(pushes, shortfalls * self.dry, strict=True):
            if (deep := shortfall > LEAST_PUSH).any():
                push[:] = (self.coupling[deep] * shortfall[deep, None]).max(axis=0)
        return pushes
