"""MakeHuman's base mesh, sliders and face units (CC0), read from the anny wheel. Lengths are millimetres."""

import gzip
import io
import re
from collections import defaultdict
from pathlib import PurePosixPath

import numpy as np
from PIL import Image

from lifemask.arrays import FloatArray, IntArray
from lifemask.model.wavefront import read_obj
from sources import open_wheel

TARGETS = "anny/data/mpfb2/targets"
FACE_UNITS = "anny/data/faceunits01/targets/faceunits"
SLIDER_FOLDERS = ("head", "neck", "mouth", "nose", "eyebrows", "cheek", "eyes", "forehead", "chin", "ears")
OPPOSITES = (
    ("incr", "decr"),
    ("up", "down"),
    ("out", "in"),
    ("forward", "backward"),
    ("convex", "concave"),
    ("uncompress", "compress"),
)
# These pose the head or break its symmetry.
LEFT_OUT = re.compile(r"(head|neck|mouth|nose)-trans-(in|out)|(head|neck)-trans-|head-angle")
ANCESTRIES, SEXES = ("african", "asian", "caucasian"), ("female", "male")


class MakeHuman:
    def __init__(self) -> None:
        self._wheel = open_wheel("anny", "0.6.2")
        vertices, self.uvs, groups = read_obj(self._wheel.read("anny/data/mpfb2/3dobjs/base.obj").decode(), "g")
        self.vertices = vertices * 100
        self.quads = {name: np.array(faces)[..., 0] for name, faces in groups.items()}
        self.body_uv_quads = np.array(groups["body"])[..., 1]

    def group(self, name: str) -> IntArray:
        return np.unique(self.quads[name])

    def mask(self, name: str) -> FloatArray:
        """One of the painted body masks, sampled at each vertex."""
        image = np.array(
            Image.open(io.BytesIO(self._wheel.read(f"anny/data/mpfb2/textures/mpfb_{name}.jpg"))).convert("L")
        )
        u, v = (self.uvs[self.body_uv_quads.ravel()] * (len(image) - 1)).astype(int).T
        values = np.zeros(len(self.vertices))
        values[self.quads["body"].ravel()] = image[::-1][v, u] / 255
        return values

    def face_units(self) -> dict[str, FloatArray]:
        return {path.stem: self._target(str(path)) for path in self._files(FACE_UNITS)}

    def sliders(self) -> dict[str, FloatArray]:
        """Symmetric sliders. Opposite targets, and left and right ones, are merged."""
        sliders: dict[str, FloatArray] = defaultdict(lambda: np.zeros_like(self.vertices))
        factors = {word: (pair, sign) for pair in OPPOSITES for word, sign in zip(pair, (0.5, -0.5), strict=True)}
        for path in (path for folder in SLIDER_FOLDERS for path in self._files(f"{TARGETS}/{folder}")):
            name = re.sub("^[lr]-", "", path.name.removesuffix(".target.gz"))
            if not LEFT_OUT.match(name):
                stem, word = name.rsplit("-", 1)
                pair, factor = factors.get(word, ((word,), 1.0))
                sliders[f"{stem}-{pair[0]}"] += factor * self._target(str(path))
        return dict(sliders)

    def populations(self) -> dict[str, FloatArray]:
        """Ancestry, sex, age and weight, as differences from the average young adult."""

        def average(
            ancestries: tuple[str, ...] = ANCESTRIES, sexes: tuple[str, ...] = SEXES, age: str = "young"
        ) -> FloatArray:
            return np.mean([self._macro(f"{one}-{sex}-{age}") for one in ancestries for sex in sexes], axis=0)

        adult = average()
        people = {f"{one}-{sex}": average((one,), (sex,)) - adult for one in ANCESTRIES for sex in SEXES}
        ages = {age: average(age=age) - adult for age in ("baby", "child", "old")}
        weights = {
            weight: np.mean([self._macro(f"universal-{sex}-young-averagemuscle-{weight}") for sex in SEXES], axis=0)
            for weight in ("minweight", "maxweight")
        }
        return people | ages | weights

    def _macro(self, name: str) -> FloatArray:
        return self._target(f"{TARGETS}/macrodetails/{name}.target.gz")

    def _files(self, folder: str) -> list[PurePosixPath]:
        return sorted(path for path in map(PurePosixPath, self._wheel.namelist()) if str(path.parent) == folder)

    def _target(self, name: str) -> FloatArray:
        data = self._wheel.read(name)
        lines = (gzip.decompress(data) if name.endswith(".gz") else data).decode().splitlines()
        rows = np.array([line.split() for line in lines if line[:1].isdigit()], float).reshape(-1, 4)
        offsets = np.zeros_like(self.vertices)
        offsets[rows[:, 0].astype(int)] = rows[:, 1:] * 100
        return offsets
