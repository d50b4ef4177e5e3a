"""A head from a .blend, with its photos, back in the library's terms. What the last jobs worked out is kept."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from zlib import crc32

import cv2
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.head import Head
from lifemask.blender.brief import Brief, PhotoBrief
from lifemask.blender.job import Job
from lifemask.blender.mesh_map import MeshMap
from lifemask.errors import ModelError
from lifemask.fitting.camera import Camera
from lifemask.fitting.correction import Correction, coefficients_of
from lifemask.fitting.pins import Pin, check_pins
from lifemask.fitting.placing import face_from, placed_by_pins
from lifemask.fitting.stages import Solution, solve
from lifemask.model.morphable import MorphableModel
from lifemask.model.storage import embedded_model
from lifemask.options import DEFAULT_METHOD, Finish
from lifemask.perception.crop import Crop
from lifemask.perception.lens import Lens
from lifemask.perception.networks import Networks
from lifemask.perception.observation import Observation
from lifemask.perception.photo import Photo, load_photo
from lifemask.perception.regression import regress

_kept: dict[object, Any] = {}


@dataclass(eq=False)
class Sitting:
    model: MorphableModel
    fit: dict[str, Any]  # as the mesh stands
    brief: Brief  # as it is to be
    mixes: bool
    folder: Path
    observations: list[Observation]
    earlier: dict[object, Any]

    @classmethod
    def of(cls, job: Job, model: MorphableModel | None) -> "Sitting":
        """The job's folder holds `photo0` and so on, for those `views` of the fit that stay."""
        model, fit, brief = model or embedded_model(), job.arguments["fit"], Brief.read(job.arguments["brief"])
        if (fit["model"], len(fit["identity"])) != (model.name, model.identity.shape[2]):
            raise ModelError(f"This head was made with {fit['model']}. Choose that model, in order to fit it again.")
        sitting = cls(model, fit, brief, job.arguments["mixes"], Path(job.folder), [], _kept.copy())
        _kept.clear()
        for index, (view, its_brief) in enumerate(zip(job.arguments["views"], brief.photos, strict=True)):
            job.reporter(0.5)(index / len(brief.photos), "Reading the photos")
            sitting.observations.append(sitting._observe(index, _camera(fit["views"][view]["camera"]), its_brief))
        return sitting

    def recalled(self, key: object, make: Callable[[], Any]) -> Any:
        """What this job or the one before it made under that key."""
        if key not in _kept:
            _kept[key] = self.earlier[key] if key in self.earlier else make()
        return _kept[key]

    def _observe(self, index: int, camera: Camera, brief: PhotoBrief) -> Observation:
        path = self.folder / f"photo{index}"
        key = crc32(path.read_bytes()), camera.image_size, str(brief.lens)
        photo = self.recalled(key, lambda: _photo(path, camera, brief.lens))
        photo, networks, working = replace(photo, name=f"Photo {index + 1}"), Networks({}), self.model.working
        check_pins(pins := _pins(brief), photo.name, photo.size)
        if brief.pins_alone:
            return placed_by_pins(working, photo, networks, pins, camera)
        if (box := brief.box) is None:
            box = box_of(regress(networks["regressor"], photo, face_from(working, camera).box).box)
            photos = [*self.brief.photos[:index], replace(brief, box=box), *self.brief.photos[index + 1 :]]
            self.brief = replace(self.brief, photos=photos)
        crop = Crop(np.array(box[:2]), *box[2:])
        return self.recalled(
            (key, photo.name, *box), lambda: Observation(photo, regress(networks["regressor"], photo, crop), networks)
        )

    def add(self, seen: Observation) -> None:
        self.observations.append(seen)
        self.brief = replace(self.brief, photos=[*self.brief.photos, brief_of(seen)])

    @cached_property
    def faithful(self) -> Solution:
        pins = [_pins(photo) for photo in self.brief.photos]
        key = self.model, *(seen.face for seen in self.observations), *map(tuple, pins)
        return self.recalled(key, lambda: solve(self.model, self.observations, DEFAULT_METHOD, pins))

    @cached_property
    def tempered(self) -> Solution:
        likeness = self.brief.likeness
        return self.recalled((self.faithful, likeness), lambda: self.faithful.tempered(likeness))

    @property
    def finish(self) -> Finish:
        return Finish(self.brief.texture, self.brief.texture_size, light=self.brief.light, mixes=self.mixes)

    @cached_property
    def coefficients(self) -> FloatArray:
        """Of the head as the mesh stands."""
        return coefficients_of(self.model, np.array(self.fit["identity"]), Correction.saved_in(self.fit))

    @cached_property
    def before(self) -> Head:
        """That head, without the user's edits."""
        views = [replace(self.tempered.views[0], identity=self.coefficients)]
        make = partial(Head, self.model, views, self.observations[:1], [], self.finish, self.brief.regressed)
        return self.recalled(self.head_key(self.fit["identity"]), make)

    def head_key(self, identity: list[float]) -> tuple[object, ...]:
        return self.model, self.finish, *identity

    @cached_property
    def mesh(self) -> MeshMap:
        basis, places = (np.fromfile(self.folder / name, "f").reshape(-1, 3) for name in ("basis", "places"))
        return MeshMap.between(self.before, basis, places)


def brief_of(seen: Observation) -> PhotoBrief:
    lens = seen.photo.lens
    return PhotoBrief(box_of(seen.face.box), [lens.focal_length, lens.spread] if lens else None, seen.pins_alone)


def box_of(crop: Crop) -> list[float]:
    return [*crop.centre.tolist(), float(crop.side), float(crop.angle)]


def _pins(brief: PhotoBrief) -> list[Pin]:
    return [Pin(**pin) for pin in brief.pins]


def _camera(fields: dict[str, Any]) -> Camera:
    arrays = {name: np.array(fields[name]) for name in ("rotation", "translation", "principal_point")}
    return Camera(focal_length=fields["focal_length"], image_size=tuple(fields["image_size"]), **arrays)


def _photo(path: Path, camera: Camera, lens: list[float] | None) -> Photo:
    pixels = load_photo(path).pixels
    if pixels.shape[1::-1] != camera.image_size:  # a very large one was packed smaller
        pixels = cv2.resize(pixels, camera.image_size)
    return Photo("", pixels, Lens(*lens) if lens else None)
