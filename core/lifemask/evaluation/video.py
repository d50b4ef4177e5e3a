"""Tracking: accuracy and speed on rendered 720p clips, or steadiness on a folder of real ones."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from lifemask.errors import LifemaskError
from lifemask.evaluation.performance import perform, script, write_clip
from lifemask.evaluation.protocol import Run, counted, table
from lifemask.model.morphable import MorphableModel
from lifemask.tracking.containers import VIDEO_SUFFIXES
from lifemask.tracking.take import Take
from lifemask.tracking.tracker import track

SEEDS, SECONDS = range(4), 8
FRAME, PORTRAIT = (1280, 720), 480
KEYS = {"jaw": "jawOpen", "blink": "eyeBlinkLeft", "smile": "mouthSmileLeft", "gaze": "eyeLookInLeft"}
SHUT, FOUND = 0.9, 0.5  # a true blink's weight, and a tracked one's


def evaluate(folder: Path | None, model: MorphableModel, run: Run) -> str:
    return _real(folder, model, run) if folder else _rendered(model, run)


def score(take: Take, true: Take) -> dict[str, float]:
    """The keys' correlations, the size of each turn against the true one, and the blinks."""
    figures = {title: np.corrcoef(take.curve(key), true.curve(key))[0, 1] for title, key in KEYS.items()}
    for title, found, known in zip(("yaw", "pitch", "roll"), take.head_angles.T, true.head_angles.T, strict=True):
        figures[title] = np.polyfit(known, found, 1)[0]
    shut = np.flatnonzero(true.curve("eyeBlinkLeft") > SHUT)
    blinks = np.split(shut, np.flatnonzero(np.diff(shut) > 1) + 1)
    both = np.minimum(take.curve("eyeBlinkLeft"), take.curve("eyeBlinkRight"))
    return figures | {"blinks": len(blinks), "lost": sum(int(both[frames].max() < FOUND) for frames in blinks)}


def steadiness(take: Take) -> dict[str, float]:
    jaw, bends = take.curve("jawOpen"), np.diff(take.head_angles[:, 0], 2)
    return {
        "seen": take.seen.mean(),
        "yaw's second difference": np.abs(bends).mean(),
        "jaw at rest": np.percentile(jaw, 10),
        "jaw at most": jaw.max(),
    }


def _rendered(model: MorphableModel, run: Run) -> str:
    rows: dict[str, dict[str, float]] = {}
    with TemporaryDirectory() as scratch:
        for seed in counted(run.first(SEEDS)):
            true = script(model.expression_names, SECONDS, rng := np.random.default_rng(seed))
            write_clip(path := Path(scratch, "clip.mp4"), perform(model.working, true, PORTRAIT, rng), FRAME)
            if not rows:
                track(path, model=model)  # loads the networks
            wall, cpu = time.perf_counter(), time.process_time()
            take, frames = track(path, model=model), len(true.times)
            speed = {
                "frames/s": frames / (time.perf_counter() - wall),
                "CPU ms": 1000 * (time.process_time() - cpu) / frames,
            }
            rows[f"seed {seed}"] = score(take, true) | speed
    return _table(rows, 3)


def _real(folder: Path, model: MorphableModel, run: Run) -> str:
    paths = sorted(path for path in folder.glob("*") if path.suffix.lower() in VIDEO_SUFFIXES)
    if not paths:
        raise LifemaskError(f"{folder} is not a folder with videos ({', '.join(VIDEO_SUFFIXES)}).")
    return _table({path.name: steadiness(track(path, model=model)) for path in counted(run.first(paths))}, 4)


def _table(rows: dict[str, dict[str, float]], digits: int) -> str:
    columns = [*next(iter(rows.values()))]
    return table("clip", columns, {name: [*row.values()] for name, row in rows.items()}, digits)
