"""What is usually found where on the skin's texture."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.avatar.texture.filters import blurred, feathered, grown, mirrored
from lifemask.avatar.texture.layout import SMOOTH, skin_painter, vertex_places
from lifemask.geometry.mesh import smoothstep
from lifemask.model.storage import embedded_model
from lifemask.perception import landmark_sets as sets

SUBTEXEL_BITS = 4


@dataclass(frozen=True)
class Zones:
    """(SMOOTH, SMOOTH) maps: places on the mean head, then memberships from 0 to 1."""

    x: FloatArray  # millimetres from the midline, to either side
    y: FloatArray  # above the eyes
    z: FloatArray  # in front of the eyes
    face: FloatArray
    scalp: FloatArray
    ears: FloatArray
    neck: FloatArray
    lips: FloatArray
    margins: FloatArray  # the wet edges of lids and lips
    eyes: FloatArray
    brows: FloatArray
    nostrils: FloatArray
    features: FloatArray  # eyes, brows, nostrils and lips, generously
    beard: FloatArray  # where one can grow
    folds: FloatArray  # that a smile makes
    fringe: FloatArray  # where hair from the scalp is part of the likeness


@cache
def zones() -> Zones:
    model, paint = embedded_model(), skin_painter(SMOOTH)
    x, y, z = paint(1000 * (model.mean - model.dense[sets.among_features(sets.PUPILS)].on(model.mean).mean(axis=0)).T)
    names = "face", "scalp", "ears", "neck", "lips", "margins"
    face, scalp, ears, neck, lips, margins = paint(np.stack([model.regions[name] for name in names]))
    x = np.abs(x)
    eyes = margins * (y > -20)
    lips = np.maximum(lips, margins - eyes)
    brows = _outlined(np.r_[sets.BROWS[0, :5], sets.BROWS[0, :4:-1]])
    nostrils = smoothstep(1.2, 0.8, np.hypot((x - 9) / 10, (y + 42) / 5)) * face
    features = np.max([feathered(eyes, 6), feathered(brows, 4), feathered(lips, 2), nostrils], axis=0)
    cheek_line = np.interp(x, [0, 18, 35, 55, 66, 72], [-44, -44, -50, -40, -20, 0]).astype(np.float32)
    throat = smoothstep(-142, -125, y + 0.45 * np.minimum(z + 35, 0))
    beard = smoothstep(4, -6, y - cheek_line) * smoothstep(-78, -62, z) * throat * (1 - lips) * (1 - grown(ears, 2))
    temples = smoothstep(58, 66, x) * smoothstep(-25, -10, y) * (z > -70)
    fringe = np.max([scalp, smoothstep(10, 20, y), temples], axis=0) * (1 - ears)
    fold_line = np.interp(y, [-85, -65, -50, -34], [33, 35, 30, 19]).astype(np.float32)
    folds = smoothstep(13, 7, np.abs(x - fold_line)) * smoothstep(36, 26, np.abs(y + 62)) * face * (1 - features)
    regions = face, scalp, ears, neck, lips, margins
    return Zones(x, y, z, *regions, eyes, brows, nostrils, features, blurred(beard, 2), folds, fringe)


def _outlined(landmarks: IntArray) -> FloatArray:
    """The inside of this loop and of its mirror image."""
    places = embedded_model().dense[sets.among_features(landmarks)].on(vertex_places()) * SMOOTH - 0.5
    mask = np.zeros((SMOOTH, SMOOTH), np.uint8)
    cv2.fillPoly(mask, [(places * 2**SUBTEXEL_BITS).astype(np.int32)], (1,), shift=SUBTEXEL_BITS)
    return np.maximum(mask, mirrored(mask)).astype(np.float32)
