"""Keeps the eyeballs round, in place and behind their lids."""

from functools import lru_cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.rig.anatomy import Eye, anatomy_of, key_of
from lifemask.avatar.rig.pushing import Cover
from lifemask.geometry.mesh import distances, dot, unit
from lifemask.geometry.rigid import rotation_from_vector
from lifemask.model.morphable import MorphableModel

# Metres between ball and skin at the vertices. The faces between them come nearer, most of all when a key drags them.
CLEARANCE, KEYED_CLEARANCE = 0.0004, 0.0009
REACH, PUSH_WIDTH = 0.028, 0.003
RETREATS = np.arange(0, 0.008, 0.00005)
SHRINKAGE = 0.5  # of the radius, for each metre of retreat: going back alone would not clear the outer corner


@lru_cache(maxsize=8)
def _lids(model: MorphableModel, eye: Eye) -> Cover:
    return Cover.around(model, eye.sphere(model.mean)[0], REACH, PUSH_WIDTH)


def seat_eyeballs(model: MorphableModel, neutral: FloatArray) -> FloatArray:
    """The head with each ball round, and drawn back no further than its lids need."""
    seated = neutral.copy()
    for eye in anatomy_of(model).eyes:
        (centre, radius), lids = eye.sphere(neutral), _lids(model, eye)
        centres, radii = centre - np.outer(RETREATS, [0, 0, 1]), radius - SHRINKAGE * RETREATS
        room = distances(centres, neutral[lids.vertices[lids.dry]]).min(axis=1) - radii
        first = np.minimum(room, CLEARANCE).argmax()
        seated[eye.ball] = centres[first] + radii[first] * unit(neutral[eye.ball] - centre)
    return seated


def turn_eyeballs(model: MorphableModel, neutral: FloatArray, keys: FloatArray) -> None:
    """Makes each gaze key a turn about the ball's centre, which takes the iris as far as the key did."""
    for eye in anatomy_of(model).eyes:
        arms = neutral[eye.ball] - (centre := eye.sphere(neutral)[0])
        before = neutral[eye.iris].mean(axis=0) - centre
        for way in ("Up", "Down", "In", "Out"):
            key = key_of(model, f"eyeLook{way}{eye.side}", keys)
            across = (before + key[eye.iris].mean(axis=0))[:2] / np.linalg.norm(before)
            axis = np.cross(unit(before), [*across, np.sqrt(max(1 - across @ across, 0))])
            key[eye.ball] = arms @ rotation_from_vector(unit(axis) * np.arcsin(np.linalg.norm(axis))).T - arms


def clear_eyeballs(model: MorphableModel, neutral: FloatArray, keys: FloatArray) -> None:
    """Lifts the lids over the ball wherever a key would sink them into it."""
    for eye in anatomy_of(model).eyes:
        (centre, radius), lids = eye.sphere(neutral), _lids(model, eye)
        rest, offsets = neutral[lids.vertices] - centre, keys[lids.vertices].transpose(2, 0, 1).copy()
        least, moving = np.minimum(np.sqrt(dot(rest, rest)), radius + KEYED_CLEARANCE), offsets.any(axis=(1, 2))
        lifted = offsets[moving]
        for strength in (0.5, 1):  # a key moves in a straight line, so it cuts through the ball on its way
            posed = rest + strength * lifted
            radii = np.sqrt(dot(posed, posed))
            lifted += posed * (lids.pushes(least - radii) / (strength * radii))[..., None]
        offsets[moving] = lifted
        keys[lids.vertices] = offsets.transpose(1, 2, 0)
