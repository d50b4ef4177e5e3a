"""3DDFA_V2's cut of the 2009 Basel Face Model, `bfm_noneck_v3.pkl`."""

from pathlib import Path

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import half_edges
from lifemask.model.native import NativeModel
from lifemask.model.readers.bfm_expressions import UNIT
from lifemask.model.readers.bfm_spreads import expression_spreads, identity_spreads
from lifemask.model.readers.bfm_subsets import name_of, read_uvs
from lifemask.model.readers.contents import Contents
from lifemask.model.readers.faces import as_quads, is_clockwise
from lifemask.model.readers.flaws import MAX_VERTICES, Flaw, reading
from lifemask.model.readers.names import FROM_3DDFA_V2, TRIANGLES, beside
from lifemask.model.readers.pickles import unpickle

LONGEST_MEAN_EDGE = 0.1  # of the head's size; the triangles of another mesh join vertices at random


def read_noneck(path: Path, contents: Contents) -> NativeModel:
    mean = contents.points("u") * UNIT
    count = len(mean)
    identity, expressions = (
        contents.basis(key, count, UNIT * spreads(path, contents.modes(key, mean.size, None)))
        for key, spreads in (("w_shp", identity_spreads), ("w_exp", expression_spreads))
    )
    triangles = _triangles(path, contents, mean)
    quads = as_quads(triangles, is_clockwise(mean, triangles))
    landmarks = {}
    if contents.shapes.get("keypoints") == (3 * 68,):
        # Only by x: one point's z is another vertex's.
        landmarks = dict(enumerate(mean[contents.indices("keypoints", mean.size, base=0)[::3] // 3]))
    return NativeModel(
        name=name_of(count),
        terms="Academic use only",
        mean=mean,
        quads=quads,
        identity=identity,
        expressions=expressions,
        uvs=read_uvs(path, quads, count),
        landmarks=landmarks,
    )


def _triangles(path: Path, contents: Contents, mean: FloatArray) -> IntArray:
    """3DDFA_V2 ignores the model's own list, so that is used only where no companion fits the mesh."""
    if companion := beside(path, TRIANGLES).get(TRIANGLES):
        with reading(companion, FROM_3DDFA_V2):
            triangles = Contents.of({"tri": unpickle(companion)}).faces("tri", MAX_VERTICES, base=0)
        if triangles.max() < len(mean) and _is_surface(mean, triangles):
            return triangles
    try:
        triangles = contents.faces("tri", len(mean), base=0)
        if not _is_surface(mean, triangles):
            raise Flaw("tri does not join neighbouring vertices")
    except Flaw as flaw:
        raise Flaw(f"{flaw}, so it needs a matching {TRIANGLES} beside it") from flaw
    return triangles


def _is_surface(mean: FloatArray, triangles: IntArray) -> bool:
    starts, ends = mean[half_edges(triangles).T]
    covers = len(np.unique(triangles)) > 0.99 * len(mean)
    return covers and np.linalg.norm(ends - starts, axis=1).mean() < LONGEST_MEAN_EDGE * np.ptp(mean, axis=0).max()
