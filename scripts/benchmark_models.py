"""Measures transferred keys, with ICT-FaceKit's face in the Basel Face Model's 2019 layout."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

import lifemask
from lifemask.avatar.shape import Shape
from lifemask.options import CACHE_VARIABLE
from lifemask.training.data.facekit import FaceKit, load_facekit
from sources import ROOT

sys.path.append(str(ROOT / "tests/library"))
from foreign_heads import shuffled, tallest_gap
from model_files import write_bfm_h5

MOVING = 0.1  # of a key's longest offset
BLINKING_HEADS = 50


def compare_keys(kit: FaceKit, path: Path) -> None:
    used, triangles = shuffled(kit.parts["M_Face"])
    model = lifemask.load_model(write_bfm_h5(path, kit.mean[used], triangles, kit.identity.transpose(1, 2, 0)[used]))
    print(f"| Key | ICT's motion, mm | Error, mm | Cosine |\n{'|---' * 4}|")
    for name, key in zip(model.expression_names, model.expressions.transpose(2, 0, 1), strict=True):
        if name in kit.expressions:
            true = kit.expressions[name][used]
            lengths, true_lengths, errors = np.linalg.norm([key, true, key - true], axis=2) * 1000
            moving = (lengths > MOVING * lengths.max()) | (true_lengths > MOVING * true_lengths.max())
            cosine = np.vdot(key, true) / np.linalg.norm(key) / np.linalg.norm(true)
            print(f"| `{name}` | {true_lengths[moving].mean():.1f} | {errors[moving].mean():.1f} | {cosine:.2f} |")
    eyes, gaps = used.argsort()[kit.landmarks[36:48]].reshape(2, 6), []
    identities = np.random.default_rng(0).normal(size=(BLINKING_HEADS, len(kit.identity)))
    for identity in [0 * identities[0], *identities]:
        shape = Shape(model, identity)
        shut = shape.neutral + shape.keys @ np.char.startswith(model.expression_names, "eyeBlink")
        gaps.append(1000 * max(tallest_gap(shut, triangles, shut[eye]) for eye in eyes))
    print(f"\nGap left by a blink: {gaps[0]:.2f} mm on the mean, at most {max(gaps):.2f} on {BLINKING_HEADS} heads\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("facekit", type=Path, help="ICT-FaceKit's folder")
    parser.add_argument("-o", "--output", type=Path, default="ict-face.h5", help="for `lifemask evaluate --model`")
    options = parser.parse_args()
    kit = load_facekit(options.facekit)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[CACHE_VARIABLE] = scratch
        compare_keys(kit, options.output)


if __name__ == "__main__":
    main()
