"""Keeps teeth and gums behind the lips and cheeks."""

from functools import lru_cache

import cv2
import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.avatar.rig.anatomy import anatomy_of
from lifemask.avatar.rig.pushing import Cover
from lifemask.geometry.mesh import smoothstep, unit
from lifemask.geometry.rigid import Similarity
from lifemask.model.morphable import MorphableModel

# Metres at the vertices. A key stretches the faces between them, which then cut deeper across the gums' edge.
CLEARANCE, KEYED_CLEARANCE = 0.0008, 0.002
REACH, PUSH_WIDTH = np.array([0.055, 0.042, 0.055]), 0.006
# An arch is mapped by its distance from an upright axis, in cells of this many radians and metres of height.
CELL, CELLS = (0.05, 0.001), (81, 61)
# Skin is tested only at its vertices, so the map is widened: by this fall in metres, at each distance in cells.
SKIRT = 0.00012 * np.arange(1, 11) ** 2


def _widened(bulge: FloatArray) -> FloatArray:
    """Along the first axis."""
    wider = bulge.copy()
    for step, fall in enumerate(SKIRT.tolist(), 1):
        lowered = bulge - fall
        np.maximum(wider[step:], lowered[:-step], out=wider[step:])
        np.maximum(wider[:-step], lowered[step:], out=wider[:-step])
    return wider


class _Arch:
    def __init__(self, neutral: FloatArray, teeth: IntArray) -> None:
        self.teeth, self.rest = teeth, neutral[teeth]
        self.origin = np.array([*self.rest[:, :2].mean(axis=0), self.rest[:, 2].min() + 0.008])
        *cells, radii = self._polar(self.rest)
        bulge, nearest = np.zeros(CELLS, np.float32), np.round(cells).astype(int)
        np.maximum.at(bulge, (nearest[0].clip(0, CELLS[0] - 1), nearest[1].clip(0, CELLS[1] - 1)), radii)
        self.bulge = _widened(_widened(bulge.T).T)

    def _polar(self, points: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Row and column in the map, and the distance from the axis."""
        x, y, z = ((points[..., axis] - self.origin[axis]).astype(np.float32) for axis in range(3))
        return np.arctan2(x, z) / CELL[0] + CELLS[0] // 2, y / CELL[1] + CELLS[1] // 2, np.sqrt(x * x + z * z)

    def room(self, points: FloatArray) -> FloatArray:
        """How far (N, P, 3) points lie outside the arch."""
        rows, columns, radii = self._polar(points)
        return radii - cv2.remap(self.bulge, columns, rows, cv2.INTER_LINEAR)

    def pushes(self, cover: Cover, neutral: FloatArray, skin: FloatArray, teeth: FloatArray) -> FloatArray:
        """(N, P, 3) that clear the cover, when N poses move it by `skin` and the arch by `teeth`."""
        points, turns = neutral[cover.vertices].astype(skin.dtype) + skin, np.tile(np.eye(3), (len(skin), 1, 1))
        for pose in np.flatnonzero(teeth.any(axis=(1, 2))):
            back = Similarity.between(self.rest + teeth[pose], self.rest)
            points[pose], turns[pose] = back(points[pose]), back.rotation
        least = np.minimum(self.room(neutral[None, cover.vertices]), KEYED_CLEARANCE)
        lengths, pushes = cover.pushes(least - self.room(points)), np.zeros_like(skin)
        for pose in np.flatnonzero(lengths.any(axis=1)):
            pushes[pose] = unit((points[pose] - self.origin) * [1, 0, 1]) @ turns[pose] * lengths[pose, :, None]
        return pushes


@lru_cache(maxsize=4)
def _cheeks(model: MorphableModel) -> Cover:
    return Cover.around(model, model.mean[model.topology.parts["teeth"]].mean(axis=0), REACH, PUSH_WIDTH)


def _arches(model: MorphableModel, neutral: FloatArray) -> list[_Arch]:
    return [_Arch(neutral, teeth) for teeth in (anatomy_of(model).upper_teeth, anatomy_of(model).lower_teeth)]


def seat_teeth(model: MorphableModel, neutral: FloatArray) -> FloatArray:
    """The head with teeth and tongue drawn back no further than the lips need."""
    cover, retreats, parts = _cheeks(model), np.outer(np.arange(0, 0.01, 0.00025), [0, 0, 1]), model.topology.parts
    skin = neutral[cover.vertices[cover.dry]] + retreats[:, None]
    room = np.min([arch.room(skin) for arch in _arches(model, neutral)], axis=(0, 2))
    seated = neutral.copy()
    seated[np.r_[parts["teeth"], parts["tongue"]]] -= retreats[np.minimum(room, CLEARANCE).argmax()]
    return seated


def clear_teeth(model: MorphableModel, neutral: FloatArray, keys: FloatArray) -> None:
    """Lets lips and cheeks ride over the teeth wherever a key would sink them in."""
    cover, arches = _cheeks(model), _arches(model, neutral)
    skin = keys[cover.vertices].transpose(2, 0, 1).copy()
    for mixes, shares in _poses(model):
        for arch in arches:
            teeth = np.tensordot(mixes, keys[arch.teeth], (1, 2))
            pushes = arch.pushes(cover, neutral, np.tensordot(mixes, skin, 1), teeth)
            for push, owners in zip(pushes, shares, strict=True):
                for key, share in owners.items():
                    skin[key] += share * push
    keys[cover.vertices] = skin.transpose(1, 2, 0)


@lru_cache(maxsize=4)
def _poses(model: MorphableModel) -> list[tuple[FloatArray, list[dict[int, FloatArray | float]]]]:
    """Each key alone, then those that are used together: (N, E) weights, and the keys that take each pose's push."""
    names, vertices = model.expression_names, _cheeks(model).vertices
    each, close = np.eye(len(names), dtype=np.float32), names.index("mouthClose")  # it only undoes an open jaw
    alone = [
        key for key, name in enumerate(names) if name.startswith(("mouth", "jaw", "cheek", "nose")) and key != close
    ]
    left = smoothstep(-0.01, 0.01, model.mean[vertices, :1])
    pairs: list[dict[int, FloatArray | float]] = [
        {key: left, names.index(names[key].replace("Left", "Right")): 1 - left}
        for key in alone
        if names[key].endswith("Left") and names[key] not in ("jawLeft", "mouthLeft")
    ]
    together = [each[list(pair)].sum(axis=0) for pair in pairs] + [each[close] + each[names.index("jawOpen")]]
    return [(each[alone], [{key: 1.0} for key in alone]), (np.array(together), [*pairs, {close: 1.0}])]
