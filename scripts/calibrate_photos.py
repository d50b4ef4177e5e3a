"""Measures how real faces in photos differ from the model's, on London's training sitters."""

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
from lifemask.fitting.patches import TINT_WIDTH, skin_patches
from lifemask.fitting.photographed import PATH, nearest_identity, photographed
from lifemask.fitting.shading_term import SeenSkin
from lifemask.fitting.stages import fit
from lifemask.geometry.warp import closeness
from lifemask.model.morphable import blend
from lifemask.model.storage import embedded_model
from lifemask.perception.observation import Observation

ROUNDS, SCATTERS = 3, 32
Sitter = dict[str, Observation]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("london", type=Path, help="the folder of London sitters")
    folders = london_sitters(parser.parse_args().london, set_aside=False)
    sitters = [{path.stem: observe(path) for path in sorted(folder.iterdir())} for folder in folders]
    neutral = [name for name in sitters[0] if name.startswith("neutral")]
    figures = photographed()

    def update(**changes: FloatArray) -> None:
        figures.update(changes)
        for cached in (pliable, model_points, identity_precision, skin_patches):
            cached.cache_clear()

    update(**{name: 0 * values for name, values in figures.items()})
    all_round = heads(sitters, neutral, "unshaded")  # shading would take the tints for shape
    total = np.sum([tint_sums(head, view) for head in all_round for view in head.views], axis=0)
    update(tints=total[:, :3] / (total[:, 3:] + 1e-9), rest=mean_rest(all_round))
    # On average, a smiling photo should give the head that the same person gives at rest.
    for _ in range(ROUNDS):
        resting, smiling = (heads(sitters, [f"{mood}_front"]) for mood in ("neutral", "smiling"))
        left_over = (mean_identity(smiling) - mean_identity(resting)) / (mean_smile(smiling) - mean_smile(resting))
        update(smile=figures["smile"] + left_over)
    front, *sides = (mean_identity(heads(sitters, [name])) for name in ("neutral_front", *THREE_QUARTERS))
    update(turn=np.mean(sides, axis=0) - front)
    alone = np.array([[head.identity for head in heads(sitters, [name], "dense")] for name in sitters[0]])
    apart = np.vstack(alone - alone.mean(axis=0))
    _, spreads, ways = np.linalg.svd(apart / np.sqrt(len(apart)), full_matrices=False)
    update(scatter=(spreads[:, None] * ways)[:SCATTERS])
    PATH.write_text(json.dumps({name: values.round(3).tolist() for name, values in figures.items()}) + "\n")


def observe(photo: Path) -> Observation:
    return lifemask.reconstruct(photo, method="fast").views[0].observation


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


def mean_smile(fitted: list[Head]) -> float:
    key = fitted[0].model.expression_names.index("mouthSmileLeft")
    return float(np.mean([head.views[0].fit.expression[key] for head in fitted]))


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
