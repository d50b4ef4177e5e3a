"""The result of a reconstruction. Its larger parts are worked out when first used."""

import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lifemask.arrays import ByteArray, FloatArray, IntArray
from lifemask.avatar.model_colours import paint_model_colours
from lifemask.avatar.shape import Shape
from lifemask.avatar.texture.bake import bake_maps
from lifemask.avatar.texture.maps import Maps, Sighting
from lifemask.avatar.view import View
from lifemask.files import write_files
from lifemask.fitting.own_parameters import own_colour
from lifemask.fitting.terms import PosedHead
from lifemask.model.morphable import MorphableModel
from lifemask.model.native import DEVIATIONS
from lifemask.options import Finish
from lifemask.perception.observation import Observation

if TYPE_CHECKING:
    from lifemask.avatar.rig.skeleton import Skeleton

BLOCK = 256  # vertices


class Head:
    """Metres; +X is the subject's left, +Y up and +Z out of the face; the origin is the neck's pivot."""

    def __init__(
        self,
        model: MorphableModel,
        fits: list[PosedHead],
        observations: list[Observation],
        warnings: list[str],
        finish: Finish = Finish(),  # noqa: B008  it is frozen
    ) -> None:
        self.model, self.warnings, self._finish, self._shape = model, warnings, finish, Shape(model, fits[0].identity)
        self.identity, self.correction = self._shape.identity, self._shape.correction
        self.views = [View(seen, fit, self._shape) for fit, seen in zip(fits, observations, strict=True)]

    @property
    def vertices(self) -> FloatArray:
        """(V, 3) neutral."""
        return self._shape.neutral

    @cached_property
    def key_ranges(self) -> dict[str, tuple[float, float]]:
        """Each key's least and greatest value: the ARKit keys, a loaded model's own, and any identity modes."""
        ranges = dict.fromkeys(self.model.expression_names, (0.0, 1.0))
        if own := self.model.own:
            ranges |= dict.fromkeys(own.expression_names, own.expression_range)
        return ranges | {f"id_{mode:03}": DEVIATIONS for mode in range(self._finish.identity_keys)}

    @cached_property
    def shape_keys(self) -> dict[str, FloatArray]:
        """(V, 3) offsets."""
        own = [self.model.own.expressions] if self.model.own else []
        bases = self._shape.keys, *own, self.model.identity[:, :, : self._finish.identity_keys]
        return dict(zip(self.key_ranges, (key for basis in bases for key in _one_by_one(basis)), strict=True))

    @cached_property
    def skeleton(self) -> "Skeleton":
        from lifemask.avatar.rig.skeleton import build_skeleton  # slow to import

        skeleton = build_skeleton(self.model.working, self._shape.working_neutral)
        return replace(skeleton, weights=self.model.carry(skeleton.weights))

    @cached_property
    def colour(self) -> FloatArray | None:
        """The coefficients of the model's colour basis, if it has one, in standard deviations."""
        return own_colour(self.model, ((view.working_surface, view.camera, view.observation) for view in self.views))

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
        """The vertices of the skin, eyes, teeth, tongue and lashes, where the model has them."""
        return self.model.topology.parts

    @cached_property
    def maps(self) -> Maps:
        """Baked when first asked for."""
        if self._finish.texture == "model" and self.colour is not None:
            return paint_model_colours(self.model, self.colour, self._finish.texture_size)
        sightings = [Sighting(view.working_surface, view.camera, view.observation) for view in self.views]
        return bake_maps(self.model.working, sightings, self._finish.texture_size)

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


def _one_by_one(basis: FloatArray) -> FloatArray:
    """(V, 3, N) -> (N, V, 3), in blocks that fit the processor's cache."""
    turned = np.empty((basis.shape[2], len(basis), 3), basis.dtype)
    for start in range(0, len(basis), BLOCK):
        turned[:, start : start + BLOCK] = basis[start : start + BLOCK].transpose(2, 0, 1)
    return turned
