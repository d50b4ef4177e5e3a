"""The result of a reconstruction."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from lifemask.arrays import ByteArray, FloatArray, IntArray
from lifemask.avatar.projection import project_photo
from lifemask.avatar.shape_keys import adapt_keys, adapt_weights
from lifemask.avatar.texture import TEXTURE_SIZE, bake_texture
from lifemask.files import write_files
from lifemask.fitting.camera import Camera
from lifemask.fitting.terms import PosedHead
from lifemask.model.morphable import MorphableModel, blend
from lifemask.perception.observation import Observation


@dataclass(frozen=True, eq=False)
class View:
    """The head as one photo shows it."""

    expression: dict[str, float]  # weight of each shape key, 0..1
    camera: Camera
    vertices: FloatArray = field(repr=False)  # (V, 3) with that expression
    landmarks: FloatArray = field(repr=False)  # (68, 2) pixels, hidden ones too
    observation: Observation = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Head:
    """Metres; +X is the subject's left, +Y up and +Z out of the face; the origin is the neck's pivot."""

    model: MorphableModel
    identity: FloatArray  # (K,) standard deviations
    vertices: FloatArray  # (V, 3) neutral
    shape_keys: dict[str, FloatArray]  # (V, 3) offsets
    views: list[View]
    warnings: list[str]

    @classmethod
    def from_fit(
        cls, model: MorphableModel, fits: list[PosedHead], observations: list[Observation], warnings: list[str]
    ) -> "Head":
        neutral = model.shape(fits[0].identity)
        keys, views = adapt_keys(model, neutral), []
        for fit, observation in zip(fits, observations, strict=True):
            weights = adapt_weights(fit.expression, model.expressions, keys)
            posed, camera = neutral + blend(keys, weights), fit.pose.camera
            expression = dict(zip(model.expression_names, weights.tolist(), strict=True))
            views.append(View(expression, camera, posed, camera.project(model.landmarks.on(posed)), observation))
        shape_keys = dict(zip(model.expression_names, keys.transpose(2, 0, 1).copy(), strict=True))
        return cls(model, fits[0].identity, neutral, shape_keys, views, warnings)

    @property
    def triangles(self) -> IntArray:
        return self.model.topology.triangles

    @property
    def quads(self) -> IntArray:
        return self.model.topology.quads

    @property
    def uvs(self) -> FloatArray:
        """(Q, 4, 2) for each corner of each quad."""
        return self.model.topology.uvs

    @property
    def parts(self) -> dict[str, IntArray]:
        """The vertices of the skin, eyes, teeth, tongue and lashes."""
        return self.model.topology.parts

    @cached_property
    def texture(self) -> ByteArray:
        """(H, W, 3) sRGB, baked when first asked for."""
        return bake_texture(
            self.model,
            (
                project_photo(self.model, view.vertices, view.camera, view.observation, TEXTURE_SIZE)
                for view in self.views
            ),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes .glb, .obj, .ply or .json, whole or not at all."""
        from lifemask.avatar.export import encode  # the writers import this module

        write_files(encode(self, Path(path)))

    def __repr__(self) -> str:
        return f"<Head: {len(self.vertices)} vertices, {len(self.shape_keys)} shape keys, {len(self.views)} views>"
