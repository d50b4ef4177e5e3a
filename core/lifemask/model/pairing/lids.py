"""Finds another model's lid margins, and keeps its eyeballs behind shut lids."""

import numpy as np
from scipy.spatial import cKDTree

from lifemask.arrays import FloatArray, IntArray
from lifemask.model.morphable import MorphableModel
from lifemask.model.pairing.binding import Grouped
from lifemask.model.pairing.groups import Group
from lifemask.model.pairing.sight import fronts

# Metres.
BAND, PIXEL, STEP = 0.004, 0.00005, 0.00025
CLEARANCE, MOST_RETRACTION = 0.0004, 0.004


def find_lids(stand_in: MorphableModel, skin: Grouped) -> dict[str, IntArray]:
    """The vertices that outline each eye's opening, as seen from the front."""
    vertices, lines = skin.vertices, {}
    for side in ("left", "right"):
        upper, lower = (_resampled(stand_in.mean[stand_in.lines[f"{side}_{lid}_lid"]]) for lid in ("upper", "lower"))
        near = cKDTree(np.vstack([upper, lower])).query(vertices)[0] < BAND
        band = skin.triangles[near[skin.triangles].any(axis=1)]
        above = vertices[:, 1] > np.interp(vertices[:, 0], upper[:, 0], (upper[:, 1] + lower[:, 1]) / 2)
        within = near & (vertices[:, 0] > upper[0, 0]) & (vertices[:, 0] < upper[-1, 0])
        members = np.intersect1d(band, np.flatnonzero(within))
        for lid, ours, sign in (("upper", upper, -1), ("lower", lower, 1)):
            rim = members[above[members] == (lid == "upper")]
            if len(rim):
                rim = rim[np.isinf(fronts(vertices, band, vertices[rim] + [0, sign * STEP, 0], PIXEL))]
            lines[f"{side}_{lid}_lid"] = rim if len(rim) > 2 else np.unique(cKDTree(vertices).query(ours)[1])
    return lines


def _resampled(lid: FloatArray) -> FloatArray:
    lid = lid[lid[:, 0].argsort()]
    across = np.linspace(lid[0, 0], lid[-1, 0], 40)
    return np.column_stack([np.interp(across, lid[:, 0], axis) for axis in lid.T])


def retract_eyes(head: Grouped, skin: IntArray, blink: FloatArray) -> None:
    """Draws the eyeball back in a blink, as far as it would otherwise come through the lid."""
    side = np.sign(head.vertices[blink[:, 1].argmin(), 0])
    eye = (head.groups == Group.EYES) & (side * head.vertices[:, 0] > 0)
    if eye.any():
        closed = head.vertices + blink
        through = closed[eye, 2] + CLEARANCE - fronts(closed, skin, closed[eye], 4 * PIXEL)
        blink[eye, 2] -= np.max(through, where=through < MOST_RETRACTION, initial=0)
