"""Closes the last gap between shut lids, and between the lips under `jawOpen` with `mouthClose`."""

from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.avatar.rig.anatomy import anatomy_of, key_of
from lifemask.geometry.warp import closeness
from lifemask.model.morphable import MorphableModel

LID_OVERLAP, LIP_OVERLAP = 0.0002, 0.0008  # metres by which they press into each other
LID_SPREAD, LIP_SPREAD = 0.003, 0.006
SLANT = 0.3  # further overlap for each metre that one edge stands before the other, or a slit shows from below


class _Edge:
    """One lid's or lip's line, and the skin that goes with it."""

    def __init__(self, model: MorphableModel, apart: FloatArray, line: IntArray, spread: float) -> None:
        skin = model.topology.parts["skin"]
        near = closeness(apart[skin], apart[line], spread).astype(float)
        self.line, self.skin, near = line, skin[follows := near.max(axis=1) > 0.01], near[follows]
        sharp = near**4  # keeps the line's own vertices from averaging their neighbours' gaps
        self.shares = sharp * (near.max(axis=1) / sharp.sum(axis=1))[:, None]

    def shifts(self, posed: FloatArray, other: IntArray, way: int, overlap: float) -> FloatArray:
        """The heights by which the skin must move, up (1) or down (-1), for the line to pass the other."""
        own, facing = posed[self.line], posed[other[posed[other, 0].argsort()]]
        rise, depth = (np.interp(own[:, 0], facing[:, 0], facing[:, axis]) - own[:, axis] for axis in (1, 2))
        gaps = (way * rise + overlap + SLANT * np.abs(depth)).clip(0)
        # The other line may also dip between two of this one's vertices.
        dips = way * (facing[:, 1] - np.interp(facing[:, 0], *own[own[:, 0].argsort(), :2].T))
        np.maximum.at(gaps, np.abs(own[:, :1] - facing[:, 0]).argmin(axis=0), dips)
        return self.shares @ (way * gaps * ~np.isin(self.line, other))


@lru_cache(maxsize=4)
def _upper_lids(model: MorphableModel) -> dict[str, _Edge]:
    return {side: _Edge(model, model.mean, model.lines[f"{side}_upper_lid"], LID_SPREAD) for side in ("left", "right")}


@lru_cache(maxsize=4)
def _lips(model: MorphableModel) -> list[_Edge]:
    return [_Edge(model, model.mean + key_of(model, "jawOpen"), line, LIP_SPREAD) for line in anatomy_of(model).lips]


def seal_lids(model: MorphableModel, neutral: FloatArray, keys: FloatArray) -> None:
    for side, lid in _upper_lids(model).items():
        blink = key_of(model, f"eyeBlink{side.title()}", keys)
        blink[lid.skin, 1] += lid.shifts(neutral + blink, model.lines[f"{side}_lower_lid"], -1, LID_OVERLAP)


def seal_lips(model: MorphableModel, neutral: FloatArray, keys: FloatArray) -> None:
    """Each lip goes half of the way."""
    close, (upper, lower) = key_of(model, "mouthClose", keys), _lips(model)
    posed = neutral + key_of(model, "jawOpen", keys) + close
    for lip, other, way in ((upper, lower, -1), (lower, upper, 1)):
        close[lip.skin, 1] += lip.shifts(posed, other.line, way, LIP_OVERLAP) / 2
