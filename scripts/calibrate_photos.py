"""Measures how real faces in photos differ from the model's, on London's training sitters.

They never open their jaws wide, so run render_open_jaws.py first.
"""

import argparse
import json
from pathlib import Path

import numpy as np

import lifemask
from lifemask.arrays import FloatArray
from lifemask.avatar.head import Head, View
from lifemask.evaluation.london import THREE_QUARTERS
from lifemask.evaluation.splits import london_sitters
from lifemask.fitting.contours import head_depths
from lifemask.fitting.correction import pliable
from lifemask.fitting.evidence import model_points
from lifemask.fitting.identity_prior import identity_precision
from lifemask.fitting.manners import beyond_the_keys
from lifemask.fitting.patches import TINT_WIDTH, skin_patches
from lifemask.fitting.photographed import PATH, nearest_identity, photographed
from lifemask.fitting.shading_term import SeenSkin
from lifemask.fitting.stages import fit
from lifemask.geometry.warp import closeness
from lifemask.model.morphable import blend
from lifemask.model.storage import embedded_model
from lifemask.perception.observation import Observation
from sources import OPEN_JAWS

ROUNDS, SCATTERS = 3, 32
CACHES = (pliable, model_points, identity_precision, skin_patches, beyond_the_keys)  # made from the figures
Sitter = dict[str, Observation]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("london", type=Path, help="the folder of London sitters")
    sitters = [observe(folder) for folder in london_sitters(parser.parse_args().london, set_aside=False)]
    jaws, figures = [observe(folder) for folder in sorted(OPEN_JAWS.iterdir())], photographed()

    def update(**changes: FloatArray) -> None:
        figures.update(changes)
        for cached in CACHES:
            cached.cache_clear()

    update(**{name: 0 * values for name, values in figures.items()})
    # Without shading, which would take the tints for shape.
    all_round = heads(sitters, [name for name in sitters[0] if name.startswith("neutral")], "unshaded")
    total = np.sum([tint_sums(head, view) for head in all_round for view in head.views], axis=0)
    update(tints=total[:, :3] / (total[:, 3:] + 1e-9), rest=mean_rest(all_round))
    for _ in range(ROUNDS):
        smile = left_over(heads(sitters, ["neutral_front"]), heads(sitters, ["smiling_front"]), "mouthSmileLeft")
        jaw = left_over(heads(jaws, ["shut"]), heads(jaws, ["open"]), "jawOpen")
        update(smile=figures["smile"] + smile, jaw=figures["jaw"] + jaw)
    front, *sides = (mean_identity(heads(sitters, [name])) for name in ("neutral_front", *THREE_QUARTERS))
    update(turn=np.mean(sides, axis=0) - front)
    alone = np.array([[head.identity for head in heads(sitters, [name], "dense")] for name in sitters[0]])
    apart = np.vstack(alone - alone.mean(axis=0))
    _, spreads, ways = np.linalg.svd(apart / np.sqrt(len(apart)), full_matrices=False)
    update(scatter=(spreads[:, None] * ways)[:SCATTERS])
    PATH.write_text(json.dumps({name: values.round(3).tolist() for name, values in figures.items()}) + "\n")


def observe(folder: Path) -> Sitter:
    return {
        path.stem: lifemask.reconstruct(path, method="fast").views[0].observation for path in sorted(folder.iterdir())
    }


def heads(sitters: list[Sitter], names: list[str], method: str = "edges") -> list[Head]:
    model, chosen = embedded_model(), ([sitter[name] for name in names] for sitter in sitters)
    return [Head(model, fit(model, seen, method), seen, []) for seen in chosen]


def mean_identity(fitted: list[Head]) -> FloatArray:
    return np.mean([head.identity for head in fitted], axis=0)


def mean_rest(fitted: list[Head]) -> FloatArray:
    """These faces are at rest, so whatever the fit gave to the keys belongs to their shape. Their gaze does not."""
    model = fitted[0].model
    weights = np.mean([view.fit.expression for head in fitted for view in head.views], axis=0)
    moved = blend(model.expressions, weights * ~np.char.startswith(model.expression_names, "eyeLook"))
    return mean_identity(fitted) + nearest_identity(model, model.dense.on(moved))


def left_over(resting: list[Head], moving: list[Head], key: str) -> FloatArray:
    """What a key at full strength leaves in the identity, which should be the same as at rest."""
    index = resting[0].model.expression_names.index(key)
    before, after = (np.mean([head.views[0].fit.expression[index] for head in fitted]) for fitted in (resting, moving))
    return (mean_identity(moving) - mean_identity(resting)) / (after - before)


def tint_sums(head: Head, view: View) -> FloatArray:
    """(512, 4) near each dense point and its mirror image: the colours that the light leaves over, and their weight."""
    model = pliable(head.model)
    depth = head_depths(model, view.surface, view.camera)
    skin = SeenSkin.read(skin_patches(model), view.fit, view.surface, depth, view.observation)
    dense = model.dense.on(model.mean) - model.face_centre
    near = np.sum([closeness(dense * [side, 1, 1], skin.patches.places, TINT_WIDTH) for side in (1, -1)], axis=0)
    return near @ np.column_stack([skin.trust * skin.unexplained(skin.trust), skin.trust])


if __name__ == "__main__":
    main()
