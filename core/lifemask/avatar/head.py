"""The result of a reconstruction. Its larger parts are worked out when first used."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lifemask.arrays import ByteArray, FloatArray, IntArray
from lifemask.avatar.shape_keys import adapt_keys, adapt_weights
from lifemask.avatar.texture.bake import bake_maps
from lifemask.avatar.texture.maps import Maps, Sighting
from lifemask.files import write_files
from lifemask.fitting.camera import Camera
from lifemask.fitting.correction import Correction, correction_of, pliable
from lifemask.fitting.evidence import model_points
from lifemask.fitting.manners import in_plain_keys
from lifemask.fitting.terms import PosedHead
from lifemask.model.morphable import MorphableModel, blend
from lifemask.options import TEXTURE_SIZE
from lifemask.perception.observation import Observation


@dataclass(frozen=True, eq=False)
class _Shape:
    model: MorphableModel
    coefficients: FloatArray  # of `fitted`
    correction: Correction | None

    @property
    def fitted(self) -> MorphableModel:
        """The model that the solver worked with."""
        return pliable(self.model) if self.correction else self.model

    @cached_property
    def neutral(self) -> FloatArray:
        return self.fitted.shape(self.coefficients)

    @cached_property
    def keys(self) -> FloatArray:
        return adapt_keys(self.model, self.neutral)


@dataclass(frozen=True, eq=False, repr=False)
class View:
    """The head as one photo shows it."""

    camera: Camera
    landmarks: FloatArray  # (68, 2) pixels, hidden ones too
    observation: Observation
    fit: PosedHead
    _shape: _Shape

    @cached_property
    def _weights(self) -> FloatArray:
        model, weights = self._shape.model, self.fit.expression
        weights = in_plain_keys(model, weights) if self._shape.correction else weights
        return adapt_weights(weights, model.expressions, self._shape.keys)

    @cached_property
    def expression(self) -> dict[str, float]:
        """The weight of each shape key, 0..1."""
        return dict(zip(self._shape.model.expression_names, self._weights.tolist(), strict=True))

    @cached_property
    def vertices(self) -> FloatArray:
        """(V, 3) with that expression."""
        return self._shape.neutral + blend(self._shape.keys, self._weights)

    @cached_property
    def surface(self) -> FloatArray:
        """(V, 3) as the solver found them, which in a smile is nearer the photo than the keys can come."""
        return self._shape.fitted.shape(self.fit.identity, self.fit.expression)


class Head:
    """Metres; +X is the subject's left, +Y up and +Z out of the face; the origin is the neck's pivot."""

    def __init__(
        self, model: MorphableModel, fits: list[PosedHead], observations: list[Observation], warnings: list[str]
    ) -> None:
        self.model, self.identity, self.warnings = model, fits[0].identity[: model.identity.shape[2]], warnings
        self.correction = correction_of(model, fits[0].identity)
        self._shape = _Shape(model, fits[0].identity, self.correction)
        marks = model_points(self._shape.fitted)["marks"]
        self.views = [
            View(
                camera := fit.pose.camera,
                camera.project(marks.at(fit.identity, fit.expression)),
                seen,
                fit,
                self._shape,
            )
            for fit, seen in zip(fits, observations, strict=True)
        ]

    @property
    def vertices(self) -> FloatArray:
        """(V, 3) neutral."""
        return self._shape.neutral

    @cached_property
    def shape_keys(self) -> dict[str, FloatArray]:
        """(V, 3) offsets."""
        return dict(zip(self.model.expression_names, self._shape.keys.transpose(2, 0, 1).copy(), strict=True))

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
    def maps(self) -> Maps:
        """Baked when first asked for."""
        sightings = [Sighting(view.surface, view.camera, view.observation) for view in self.views]
        return bake_maps(self.model, sightings, TEXTURE_SIZE)

    @property
    def texture(self) -> ByteArray:
        """(H, W, 3) sRGB."""
        return self.maps.albedo

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes .glb, .obj, .ply or .json, whole or not at all."""
        from lifemask.avatar.export import encode  # the writers import this module

        write_files(encode(self, Path(path)))

    def __repr__(self) -> str:
        return f"<Head: {len(self.vertices)} vertices, {len(self.shape_keys)} shape keys, {len(self.views)} views>"
