"""The 2009 Basel Face Model in MAT files: as published, and as face3d, 3DDFA and Deep3DFaceRecon repackage it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lifemask.arrays import FloatArray
from lifemask.model.native import NativeModel
from lifemask.model.readers.bfm_expressions import UNIT, read_3ddfa_expressions, read_expressions
from lifemask.model.readers.bfm_subsets import LANDMARKS, name_of, read_uvs
from lifemask.model.readers.contents import Contents
from lifemask.model.readers.faces import as_quads
from lifemask.model.readers.flaws import Flaw
from lifemask.model.readers.matlab import fields, open_mat

COLOUR_UNIT = 1 / 255


@dataclass(frozen=True)
class Layout:
    """The keys of a mean, its basis and, unless the basis holds them, its standard deviations."""

    shape: tuple[str, str, str | None]
    colour: tuple[str, str | None, str | None]
    triangles: str = "tri"
    unit: float = UNIT
    clockwise: bool = True


LAYOUTS = (
    Layout(("shapeMU", "shapePC", "shapeEV"), ("texMU", "texPC", "texEV"), "tl"),  # Basel's; face3d's has `tri`
    Layout(("mu_shape", "w", "sigma"), ("mu_tex", None, None)),  # 3DDFA's has no deviations for its colour basis
    Layout(("meanshape", "idBase", None), ("meantex", "texBase", None), unit=0.1, clockwise=False),  # Deep3DFaceRecon's
)


def read(path: Path, progress: Callable[[float], None]) -> NativeModel:
    contents = open_mat(path)
    if "model" in contents:
        contents = fields(contents, "model")
    layout = next((one for one in LAYOUTS if one.shape[0] in contents or one.shape[1] in contents), None)
    if layout is None:
        raise Flaw(f"it has no mean shape under any of the names {', '.join(one.shape[0] for one in LAYOUTS)}")
    mean = contents.points(layout.shape[0]) * layout.unit
    count = len(mean)
    quads = as_quads(contents.faces("tri" if "tri" in contents else layout.triangles, count, base=1), layout.clockwise)
    if "exBase" in contents:
        expressions = contents.basis("exBase", count, layout.unit)
    else:
        offset, expressions = (
            read_3ddfa_expressions(path, contents, "expMU", "expPC", count)
            if "expPC" in contents
            else read_expressions(path, quads, count)
        )
        mean += offset
    progress(0.2)
    identity = _basis(contents, *layout.shape[1:], count, layout.unit)
    progress(0.6)
    colour_key, basis_key, deviations_key = layout.colour
    colours = colour_basis = None
    if colour_key in contents:
        colours = (contents.points(colour_key, count) * COLOUR_UNIT).clip(0, 1)
        if basis_key and basis_key in contents:
            colour_basis = _basis(contents, basis_key, deviations_key, count, COLOUR_UNIT)
    return NativeModel(
        name=name_of(count),
        terms="Non-commercial use only",
        mean=mean,
        quads=quads,
        identity=identity,
        expressions=expressions,
        colours=colours,
        colour_basis=colour_basis,
        uvs=read_uvs(path, quads, count),
        landmarks=dict(enumerate(mean[_landmark_vertices(contents, count)])),
    )


def _basis(contents: Contents, key: str, deviations_key: str | None, vertices: int, unit: float) -> FloatArray:
    modes = contents.modes(key, 3 * vertices, None)
    return contents.basis(key, vertices, unit * contents.deviations(deviations_key, modes) if deviations_key else unit)


def _landmark_vertices(contents: Contents, vertices: int) -> list[int]:
    for key in ("keypoints", "kpt_ind"):
        if contents.shapes.get(key) in ((1, 68), (68, 1)):
            return contents.indices(key, vertices, base=1).ravel().tolist()
    return list(LANDMARKS.get(vertices, ()))
