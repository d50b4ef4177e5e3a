"""Adapts a model's expression keys to one head."""

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.avatar.rig.anatomy import anatomy_of
from lifemask.avatar.rig.eyeballs import clear_eyeballs, seat_eyeballs, turn_eyeballs
from lifemask.avatar.rig.lifelike import lifelike_keys
from lifemask.avatar.rig.lining import seat_lining, tuck_lining
from lifemask.avatar.rig.sealing import seal_lids, seal_lips
from lifemask.avatar.rig.teeth import clear_teeth, seat_teeth
from lifemask.avatar.rig.tongue import lift_tongue
from lifemask.geometry.mesh import vertex_areas
from lifemask.model.morphable import MorphableModel, Topology

LID_OVERLAP = 0.0003  # metres by which closed lids pass each other, so that no slit is left
GAIN_WIDTH, LEAST_TRAVEL = 0.003, 0.002


def seat_parts(model: MorphableModel, neutral: FloatArray) -> FloatArray:
    """The neutral head with eyeballs, teeth and lining under the outer skin, which stays. Comes before `adapt_keys`."""
    return seat_lining(model, seat_teeth(model, seat_eyeballs(model, neutral)))


def adapt_keys(model: MorphableModel, neutral: FloatArray) -> FloatArray:
    """(V, 3, E) keys for a neutral head of this model."""
    keys = resize_keys(lifelike_keys(model), model.topology, model.mean, neutral)
    keys = close_blinks(keys, model.expression_names, model.lines, neutral)
    roots = anatomy_of(model).lash_roots
    before = roots.on(keys)
    for adjust in (turn_eyeballs, seal_lids, clear_eyeballs, seal_lips, clear_teeth, tuck_lining, lift_tongue):
        adjust(model, neutral, keys)
    keys[model.topology.parts["lashes"]] += roots.on(keys) - before
    return keys


def adapt_weights(weights: FloatArray, generic: FloatArray, adapted: FloatArray) -> FloatArray:
    """The weights at which the adapted keys move the face as far as the model's own did."""
    overlap, size = np.einsum("vde,vde->e", generic, adapted), np.einsum("vde,vde->e", adapted, adapted)
    return np.clip(weights * overlap / np.maximum(size, 1e-20), 0, 1)


def resize_keys(keys: FloatArray, topology: Topology, before: FloatArray, after: FloatArray) -> FloatArray:
    """Scales the motion of each eyeball with its own size, so that it stays round, and the rest with the head's."""
    areas = np.stack([vertex_areas(vertices, topology.triangles) for vertices in (before, after)])
    growth = np.empty(len(before), keys.dtype)
    for moved, measured in ((slice(None), "skin"), (topology.parts["eyes"], "eyes")):
        old, new = areas[:, topology.parts[measured]].sum(axis=1)
        growth[moved] = np.sqrt(new / old)
    return keys * growth[:, None, None]


def close_blinks(
    keys: FloatArray, names: tuple[str, ...], lines: dict[str, IntArray], neutral: FloatArray, most: float = 2
) -> FloatArray:
    """Rescales each blink along the width of the eye, so that the upper lid lands on the lower one."""
    keys, outward = keys.copy(), np.abs(neutral[:, 0])
    for side in ("left", "right"):
        blink = keys[:, :, names.index(f"eyeBlink{side.title()}")]
        upper, lower = lines[f"{side}_upper_lid"], lines[f"{side}_lower_lid"]
        upper, lower = upper[outward[upper].argsort()], lower[outward[lower].argsort()]
        gap, travel = (
            heights[upper] - np.interp(outward[upper], outward[lower], heights[lower])
            for heights in (neutral[:, 1], -blink[:, 1])
        )
        # A least-squares gain over neighbours: at the corners the lids hardly move, and a plain ratio would kink them.
        near = np.exp(-0.5 * ((outward[upper, None] - outward[upper]) / GAIN_WIDTH) ** 2)
        gain = (near @ (travel * (gap + LID_OVERLAP)) + LEAST_TRAVEL**2) / (near @ travel**2 + LEAST_TRAVEL**2)
        blink[:, 1] *= np.interp(outward, outward[upper], np.clip(gain, 0.3, most))
    return keys
