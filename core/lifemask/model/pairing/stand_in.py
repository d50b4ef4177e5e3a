"""Gives the embedded head's mesh another model's mean and modes."""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from lifemask.arrays import BoolArray, FloatArray
from lifemask.geometry.graph import fill_in
from lifemask.geometry.mesh import edges, smoothstep
from lifemask.geometry.rigid import similarity_motions
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel
from lifemask.model.native import NativeModel
from lifemask.model.pairing.binding import Grouped

# Metres.
MOST_GAP, GUESSED_GAPS, MODE_NOISE = 0.003, (0.002, 0.006), 0.001
FOLLOWING = {"eyes": 0.001, "teeth": 0.001, "tongue": 0.001, "lashes": 10}  # how closely each follows the skin


def build_stand_in(ours: MorphableModel, native: NativeModel, skin: Grouped, twins: SurfacePoints) -> MorphableModel:
    """`ours` lies roughly on the other model's `skin` already, and `twins` are the nearest points there.

    What that model lacks, such as a mask's ears and eyeballs, does what it would on our head with the same face.
    """
    gaps = np.linalg.norm(twins.on(native.mean) - ours.mean, axis=1)
    pairs, faces = edges(skin.triangles)
    on_border = twins.on(np.isin(np.arange(len(native.mean)), pairs[faces == 1])) > 0.9
    known = (ours.regions["exterior"] * (1 - ours.regions["margins"]) > 0) & (gaps < MOST_GAP) & ~on_border

    modes = twins.on(native.identity)
    own_keys = [name for name in ours.expression_names if name in native.arkit]
    columns = [ours.expression_names.index(name) for name in own_keys]
    goals = np.dstack([twins.on(native.mean), modes, *(twins.on(native.arkit[name]) for name in own_keys)])
    guesses = np.dstack([ours.mean, _likeliest(ours, modes, known), ours.expressions[:, :, columns]])
    shapes = (guesses + _spread(ours, goals - guesses, known)).astype(np.float32)

    keys, guessed = ours.expressions.copy(), smoothstep(*GUESSED_GAPS, gaps) * ours.regions["exterior"]
    keys[:, :, columns] = shapes[:, :, 1 + modes.shape[2] :]
    return replace(
        ours,
        name=native.name,
        mean=shapes[:, :, 0].astype(float),
        identity=shapes[:, :, 1 : 1 + modes.shape[2]].copy(),
        expressions=keys,
        regions=ours.regions | {"guessed": guessed},
    )


def _likeliest(ours: MorphableModel, modes: FloatArray, known: BoolArray) -> FloatArray:
    """(V, 3, K) our modes and rigid motions, mixed to follow these on the known vertices."""
    basis = np.dstack([ours.identity, 0.05 * similarity_motions(ours.mean - ours.face_centre)])
    design, goals = (one[known].reshape(-1, one.shape[2]) for one in (basis, modes))
    mixes = np.linalg.solve(design.T @ design + MODE_NOISE**2 * np.eye(basis.shape[2]), design.T @ goals)
    return (basis.reshape(-1, len(mixes)) @ mixes).reshape(modes.shape)


def _spread(ours: MorphableModel, offsets: FloatArray, known: BoolArray) -> FloatArray:
    """Carries offsets from the known vertices over the skin, and on to the loose parts."""
    parts, pairs = ours.topology.parts, [edges(ours.topology.quads)[0]]
    weights, outside = [np.ones(len(pairs[0]))], np.unique(ours.exterior)
    for part, weight in FOLLOWING.items():
        nearest = outside[cKDTree(ours.mean[outside]).query(ours.mean[parts[part]])[1]]
        pairs.append(np.column_stack([parts[part], nearest]))
        weights.append(np.full(len(nearest), weight))
    return fill_in(offsets, known, np.vstack(pairs), np.concatenate(weights))
