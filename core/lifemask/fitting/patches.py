"""Small patches of the face's bare skin, whose shading shows which way they face."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lifemask.arrays import BoolArray, FloatArray, IntArray
from lifemask.fitting.photographed import photographed
from lifemask.fitting.terms import ModelPoints, PosedHead
from lifemask.geometry.mesh import distances, one_in_each_cell
from lifemask.geometry.surface import SurfacePoints
from lifemask.geometry.warp import local_means
from lifemask.model.morphable import MorphableModel
from lifemask.perception import landmark_sets as sets

# Metres.
SPACING, TINT_WIDTH = 0.005, 0.003
MARGINS = ((np.r_[sets.UPPER_LIDS, sets.LOWER_LIDS], 0.009), (sets.BROWS, 0.006), (sets.NOSE_WINGS[:, :3], 0.006))


@dataclass(frozen=True)
class Patches:
    centres: SurfacePoints
    places: FloatArray  # (P, 3) on the mean head, from the face's centre
    tints: FloatArray  # (P, 3) how the skin's colour there usually differs from the face's, as logarithms
    twins: IntArray  # (P,) the patch opposite, or the patch itself where that is missing
    mean: FloatArray  # (P, 6) both diagonals
    basis: FloatArray  # (P, 6, K + E)

    def __getitem__(self, kept: BoolArray) -> "Patches":
        twins = (kept.cumsum() - 1)[np.where(kept[self.twins], self.twins, np.arange(len(kept)))]
        return Patches(
            self.centres[kept], *(rows[kept] for rows in (self.places, self.tints, twins, self.mean, self.basis))
        )

    def diagonals(self, view: PosedHead) -> tuple[FloatArray, FloatArray]:
        """(P, 3) each; their cross product points out of the head."""
        both = self.mean + self.basis @ np.r_[view.identity, view.expression].astype(np.float32)
        return both[:, :3], both[:, 3:]

    def strains(self, view: PosedHead) -> FloatArray:
        """(P,) how much the expression stretches or turns each."""
        change = self.basis[:, :, len(view.identity) :] @ view.expression.astype(np.float32)
        return np.linalg.norm(change, axis=1) / np.linalg.norm(self.mean, axis=1)


@lru_cache(maxsize=4)
def skin_patches(model: MorphableModel) -> Patches:
    regions, dense = model.regions, model.dense.on(model.mean)
    plain = regions["face"] * regions["exterior"] * (1 - regions["lips"]) * (1 - model.guessed) > 0.5
    for landmarks, margin in MARGINS:
        plain[plain] = distances(model.mean[plain], dense[sets.among_features(landmarks).ravel()]).min(axis=1) > margin
    quads = model.topology.quads[plain[model.topology.quads].all(axis=1)]
    middles = model.mean[quads].mean(axis=1)
    left = np.flatnonzero(middles[:, 0] > 0)
    left = left[one_in_each_cell(middles[left], SPACING)]
    chosen = np.r_[left, distances(middles[left] * [-1, 1, 1], middles).argmin(axis=1)]
    ends = quads[chosen][:, [2, 0, 3, 1]].reshape(-1, 2)
    diagonals = ModelPoints.of(model, SurfacePoints(ends, np.tile([1.0, -1.0], (len(ends), 1))))
    return Patches(
        SurfacePoints(quads[chosen], np.full((len(chosen), 4), 0.25)),
        middles[chosen] - model.face_centre,
        local_means(dense, photographed()["tints"], middles[chosen], TINT_WIDTH),
        np.roll(np.arange(len(chosen)), len(left)),
        diagonals.mean.reshape(-1, 6),
        diagonals.basis.reshape(len(chosen), 6, -1),
    )
