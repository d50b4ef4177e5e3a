"""The files of turned photos and of rendered heads that are made from the labelled photos."""

from functools import partial
from pathlib import Path

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.model.storage import embedded_model
from lifemask.training.data.render import render_head
from lifemask.training.data.sample import Sample, read_shard
from lifemask.training.data.shards import Recipe
from lifemask.training.data.skin import Skin
from lifemask.training.data.turn import turn_photo

MIN_CLEARNESS = 0.72  # the share of a face that must be plain skin, for it to lend its skin
MAX_SKIN_YAW, MAX_TURNED_YAW = 32, 62
SHARP = 830  # pixels per metre


def synthesis_recipes(sources: list[Path], rounds: int, scanned: FloatArray | None, seed: int) -> dict[str, Recipe]:
    """In each round, every photo is turned once and every clear one is the skin of several heads."""
    return {
        f"{source.stem}-{round_:02}": partial(_synthesize, source, sources, scanned, [seed, round_, index])
        for round_ in range(rounds)
        for index, source in enumerate(sources)
    }


def _synthesize(source: Path, others: list[Path], scanned: FloatArray | None, seed: list[int]) -> list[Sample]:
    model, rng, photos, made = embedded_model(), np.random.default_rng(seed), read_shard(source), []
    scenery = photos + read_shard(others[rng.integers(len(others))])
    for photo in photos:
        skin = Skin(photo, model)
        yaw = abs(skin.head.camera.angles(model.face_centre)[0])
        if yaw < MAX_TURNED_YAW and rng.random() < 0.45 + yaw / 50:
            made.append(turn_photo(skin, rng))
        if yaw < MAX_SKIN_YAW and skin.clearness > MIN_CLEARNESS:
            for _ in range(4 if skin.head.scale > SHARP else 3):
                made.append(render_head(skin, scenery[rng.integers(len(scenery))].picture, scanned, rng))
    return made
