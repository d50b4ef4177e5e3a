"""The result of a reconstruction. Its larger parts are worked out when first used."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lifemask.arrays import ByteArray, FloatArray, IntArray
from lifemask.avatar.model_colours import paint_model_colours
from lifemask.avatar.rig.light import light_mesh
from lifemask.avatar.rig.mixes import VISEMES, VRM_PRESETS
from lifemask.avatar.shape import Shape
from lifemask.avatar.texture.maps import Maps, Sighting
from lifemask.avatar.view import View
from lifemask.files import write_files
from lifemask.fitting.own_parameters import own_colour
from lifemask.fitting.pins import Pin
from lifemask.fitting.placing import ENOUGH_PINS
from lifemask.fitting.terms import PosedHead
from lifemask.model.morphable import MorphableModel, Topology
from lifemask.model.native import DEVIATIONS
from lifemask.options import Finish
from lifemask.perception.observation import Observation

if TYPE_CHECKING:
    from lifemask.avatar.rig.skeleton import Skeleton

BLOCK = 256  # vertices


@dataclass(frozen=True, eq=False, repr=False)
class _KeptView(View):
    """A view of those vertices that the light mesh keeps."""

    _kept: IntArray

    @cached_property
    def vertices(self) -> FloatArray:
        return super().vertices[self._kept]

    @cached_property
    def surface(self) -> FloatArray:
        return super().surface[self._kept]


class Head:
    """Metres; +X is the subject's left, +Y up and +Z out of the face; the origin is the neck's pivot."""

    def __init__(
        self,
        model: MorphableModel,
        fits: list[PosedHead],
        observations: list[Observation],
        warnings: list[str],
        finish: Finish = Finish(),  # noqa: B008  it is frozen
        regressed: bool = False,
        pins: Sequence[Sequence[Pin]] = (),
        faithful: "Head | None" = None,
    ) -> None:
        """A `faithful` head lies closer to the photos than this one, and so gives the texture."""
        self.regressed, self._faithful = regressed, faithful
        self.model, self.warnings, self.finish = model, warnings, finish
        self._source = model.working if finish.light else model  # whose vertices the head has, all or some
        self._shape = Shape(self._source, fits[0].identity, regressed)
        self.identity, self.correction = self._shape.identity, self._shape.correction
        self.topology: Topology = model.topology
        self._kept: IntArray | slice = slice(None)
        self.views = [
            View(seen, fit, self._shape, tuple(its_pins))
            for fit, seen, its_pins in zip(fits, observations, pins or [()] * len(fits), strict=True)
        ]
        if finish.light:
            self.topology, self._kept = light_mesh(self._source)
            self.views = [
                _KeptView(view.observation, view.fit, self._shape, view.pins, self._kept) for view in self.views
            ]
        self._mixes = VISEMES | VRM_PRESETS if finish.mixes else {}

    @cached_property
    def vertices(self) -> FloatArray:
        """(V, 3) neutral."""
        return self._shape.neutral[self._kept]

    @cached_property
    def key_ranges(self) -> dict[str, tuple[float, float]]:
        """Each key's least and greatest value: the ARKit keys, a loaded model's own, any identity modes and mixes."""
        ranges = dict.fromkeys(self.model.expression_names, (0.0, 1.0))
        if own := self._source.own:
            ranges |= dict.fromkeys(own.expression_names, own.expression_range)
        ranges |= {f"id_{mode:03}": DEVIATIONS for mode in range(self.finish.identity_keys)}
        return ranges | {name: (0.0, 1.0) for name in self._mixes if name not in ranges}

    @cached_property
    def shape_keys(self) -> dict[str, FloatArray]:
        """(V, 3) offsets."""
        own = [self._source.own.expressions] if self._source.own else []
        bases = self._shape.keys, *own, self._source.identity[:, :, : self.finish.identity_keys]
        offsets = [key for basis in bases for key in _one_by_one(basis[self._kept])]
        keys = dict(zip(self.key_ranges, offsets, strict=False))
        for name in list(self.key_ranges)[len(keys) :]:
            shares = (weight * keys[key] for key, weight in self._mixes[name].items() if key in keys)
            keys[name] = sum(shares, np.zeros_like(offsets[0]))
        return keys

    @cached_property
    def skeleton(self) -> "Skeleton":
        from lifemask.avatar.rig.skeleton import build_skeleton  # slow to import

        skeleton = build_skeleton(self.model.working, self._shape.working_neutral)
        return replace(skeleton, weights=self.from_working(skeleton.weights))

    def from_working(self, values: FloatArray) -> FloatArray:
        """Values at the vertices of `model.working` -> at this head's."""
        return self._source.carry(values)[self._kept]

    @property
    def places(self) -> FloatArray:
        """(V, 3) where the vertices lie on the mean head."""
        return self._source.mean[self._kept].astype("f")

    @cached_property
    def colour(self) -> FloatArray | None:
        """The coefficients of the model's colour basis, if it has one, in standard deviations."""
        return own_colour(self.model, ((each.surface, each.camera, each.seen) for each in self._sightings()))

    def _sightings(self) -> Iterator[Sighting]:
        """Without photos that still wait for their pins, as long as there are others."""
        views = (self._faithful or self).views
        placed = [view for view in views if not view.observation.pins_alone or len(view.pins) >= ENOUGH_PINS]
        return (Sighting(view.working_surface, view.camera, view.observation) for view in placed or views)

    @property
    def triangles(self) -> IntArray:
        return self.topology.triangles

    @property
    def quads(self) -> IntArray:
        return self.topology.quads

    @property
    def uvs(self) -> FloatArray:
        """(Q, 4, 2) for each corner of each quad."""
        return self.topology.uvs

    @property
    def model_uvs(self) -> FloatArray | None:
        """(Q, 4, 2) that a loaded model came with, for its maker's textures. The light mesh has none."""
        return self._source.own.uvs if self._source.own else None

    @cached_property
    def regions(self) -> dict[str, FloatArray]:
        """(V,) membership from 0 to 1."""
        return {name: members[self._kept] for name, members in self._source.regions.items()}

    @property
    def parts(self) -> dict[str, IntArray]:
        """The vertices of the skin, eyes, teeth, tongue and lashes, where the model has them."""
        return self.topology.parts

    @cached_property
    def maps(self) -> Maps:
        """Baked when first asked for."""
        if self.finish.texture == "model" and self.colour is not None:
            return paint_model_colours(self.model, self.colour, self.finish.texture_size)
        from lifemask.avatar.texture.bake import bake_maps  # loads SciPy, which the shape does without

        return bake_maps(self.model.working, list(self._sightings()), self.finish.texture_size)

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
