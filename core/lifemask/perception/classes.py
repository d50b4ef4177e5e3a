"""What the dense network's maps hold."""

from enum import IntEnum

import numpy as np

from lifemask.perception import landmark_sets as sets


class Material(IntEnum):
    SKIN = 0  # with eyes, brows, lips and teeth
    FACIAL_HAIR = 1
    SCALP_HAIR = 2
    OTHER = 3


def _lid(side: int, lids: np.ndarray) -> np.ndarray:
    return np.r_[sets.OUTER_EYE_CORNERS[side], lids[side], sets.INNER_EYE_CORNERS[side]]


def _lower_lip(ring: np.ndarray) -> np.ndarray:
    return np.r_[ring[10:], ring[0]]


# The 13 boundaries of Wu et al. 2018, each as a chain of dense points.
BOUNDARIES = {
    name: sets.among_features(chain)
    for name, chain in {
        "face outline": sets.JAW,
        "right brow": sets.BROWS[0, :5],
        "left brow": sets.BROWS[1, :5],
        "nose bridge": sets.NOSE_RIDGE[:6],
        "nose base": np.array([102, 64, 98, 97, 2, 326, 327, 294, 331]),
        "right upper lid": _lid(0, sets.UPPER_LIDS),
        "right lower lid": _lid(0, sets.LOWER_LIDS),
        "left upper lid": _lid(1, sets.UPPER_LIDS),
        "left lower lid": _lid(1, sets.LOWER_LIDS),
        "upper lip's top": sets.OUTER_LIPS[:11],
        "upper lip's bottom": sets.INNER_LIPS[:11],
        "lower lip's top": _lower_lip(sets.INNER_LIPS),
        "lower lip's bottom": _lower_lip(sets.OUTER_LIPS),
    }.items()
}
HEATMAPS = (*BOUNDARIES, "occluding contour")
MIRRORED_HEATMAPS = [
    HEATMAPS.index(name.replace("left", "*").replace("right", "left").replace("*", "right")) for name in HEATMAPS
]
