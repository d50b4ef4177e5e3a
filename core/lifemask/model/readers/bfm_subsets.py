"""The meshes that people have cut from the 2009 Basel Face Model, and the files that carry values between them."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.graph import fill_in
from lifemask.geometry.mesh import edges
from lifemask.model.readers.flaws import MAX_VERTICES, Flaw, reading
from lifemask.model.readers.matlab import open_mat
from lifemask.model.readers.names import CROPS, FROM_DEEP3D, FROM_FACE3D, TRIMS, UVS, beside
from lifemask.model.readers.npz import read_npy

WHOLE, TRIMMED = 53490, 53215
NAMES = {WHOLE: "", TRIMMED: " (3DDFA's mesh)", 35709: " (front)", 38365: " (no neck)"}
# 3DDFA's 68 iBUG vertices on the whole mesh and on the trimmed one.
# fmt: off
LANDMARKS = {
    WHOLE: (
        22148, 22424, 21928, 21311, 43511, 45193, 46441, 47410, 48189, 48970, 49942, 51199, 52888, 33953, 33280, 32744,
        32984, 38970, 39667, 40057, 40262, 40429, 41168, 41334, 41542, 41936, 42642, 8290, 8306, 8316, 8321, 6525, 7300,
        8333, 9364, 10137, 2215, 3886, 4920, 5828, 4801, 3640, 10730, 11628, 12658, 14341, 12928, 11767, 5522, 6025,
        7570, 8344, 9118, 10669, 11070, 9792, 9019, 8374, 7729, 6954, 5909, 7450, 8352, 9256, 10812, 9012, 8367, 7722,
    ),
    TRIMMED: (
        21873, 22149, 21653, 21036, 43236, 44918, 46166, 47135, 47914, 48695, 49667, 50924, 52613, 33678, 33005, 32469,
        32709, 38695, 39392, 39782, 39987, 40154, 40893, 41059, 41267, 41661, 42367, 8161, 8177, 8187, 8192, 6515, 7243,
        8204, 9163, 9883, 2215, 3886, 4920, 5828, 4801, 3640, 10455, 11353, 12383, 14066, 12653, 11492, 5522, 6025,
        7495, 8215, 8935, 10395, 10795, 9555, 8836, 8236, 7636, 6915, 5909, 7384, 8223, 9064, 10537, 8829, 8229, 7629,
    ),
}
# fmt: on


def name_of(vertices: int) -> str:
    return f"Basel Face Model 2009{NAMES.get(vertices, '')}"


def carried(values: FloatArray, main: Path, quads: IntArray, vertices: int) -> FloatArray | None:
    """A companion's (P, ...) values on the main file's mesh, if the index files beside it lead there."""
    if len(values) != vertices and (kept := next(_index_lists(main, TRIMS), None)) is not None:
        if len(kept) == len(values) < vertices and kept.max() < vertices:
            return _filled(values, kept, quads, vertices)
        if kept.max() < len(values):
            values = values[kept]
    if len(values) == vertices:
        return values
    crops = () if len(values) == WHOLE else _index_lists(main, CROPS)
    return next((values[kept] for kept in crops if len(kept) == vertices and kept.max() < len(values)), None)


def read_uvs(main: Path, quads: IntArray, vertices: int) -> FloatArray | None:
    """None also where they are for another mesh: they are optional, and folders often hold several meshes."""
    if not (path := beside(main, UVS).get(UVS)):
        return None
    with reading(path, FROM_FACE3D):
        uvs = carried(open_mat(path).numbers("UV", None, 2), main, quads, vertices)
    return None if uvs is None else uvs[quads]


def _index_lists(main: Path, known: Mapping[str, tuple[str, int]]) -> Iterator[IntArray]:
    for name, path in beside(main, *known).items():
        key, base = known[name]
        with reading(path, FROM_DEEP3D):
            contents = read_npy(path, key) if name.endswith(".npy") else open_mat(path)
            kept = contents.indices(key, MAX_VERTICES, base).ravel()
            if len(np.unique(kept)) < len(kept):
                raise Flaw(f"{key} names a vertex twice")
        yield kept


def _filled(values: FloatArray, kept: IntArray, quads: IntArray, vertices: int) -> FloatArray:
    """Gives each dropped vertex the mean of its neighbours, dropped ones included."""
    whole = np.zeros((vertices, *values.shape[1:]), values.dtype)
    whole[kept] = values
    return fill_in(whole, np.isin(np.arange(vertices), kept), edges(quads[:, :3])[0])
