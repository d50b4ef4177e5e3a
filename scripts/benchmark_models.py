"""Measures loaded models with ICT-FaceKit's face in the Basel Face Model's 2019 layout: keys, speed and memory."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

import lifemask
from build_extension import NEAREST_PYTHON, build_library, build_zip, this_platform
from lifemask.avatar.shape import Shape
from lifemask.options import CACHE_VARIABLE
from lifemask.training.data.facekit import FaceKit, load_facekit
from sources import ROOT
from timing.trial import run_trial

sys.path.append(str(ROOT / "tests/library"))
from foreign_heads import refined, shuffled, tallest_gap
from model_files import write_bfm_h5

REAL_VERTICES, REAL_MODES = 53490, (199, 100, 199)
SKIN_COLOUR = np.array([0.7, 0.55, 0.45])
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


def write_real_size(kit: FaceKit, path: Path) -> Path:
    """Its modes are random mixes of ICT's, which is enough for timing."""
    used, triangles = shuffled(kit.parts["M_Face"])
    points, triangles = refined(len(used), triangles, REAL_VERTICES)
    rng, identity, poses = np.random.default_rng(0), kit.identity, np.array(list(kit.expressions.values()))
    shape, expression, colour = (
        points.on(source.transpose(1, 2, 0)[used] @ rng.normal(0, gain / count**0.5, (len(source), count)).astype("f"))
        for source, gain, count in zip((identity, poses, identity), (1, 0.2, 10), REAL_MODES, strict=True)
    )
    colours = np.tile(SKIN_COLOUR, (REAL_VERTICES, 1))
    return write_bfm_h5(path, points.on(kit.mean[used]), triangles, shape, expression, colours, colour)


def time_interfaces(model: Path, scratch: Path, interfaces: list[str]) -> None:
    in_blender = {"blender", "build"} & set(interfaces)
    archive = build_zip(this_platform(), NEAREST_PYTHON, build_library(scratch), scratch / "zip") if in_blender else ""
    print(f"| Interface | Model | First, s | Later, s | Peak MB |\n{'|---' * 5}|")
    rows = [("load", model)] * 2 + [(interface, path) for interface in interfaces for path in ("", model)]
    for interface, path in rows:
        first, later, megabytes = run_trial(interface, ROOT / "samples/portrait.jpg", archive, scratch, path)
        print(f"| {interface} | {'real size' if path else 'embedded'} | {first:.2f} | {later:.3f} | {megabytes:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("facekit", type=Path, help="ICT-FaceKit's folder")
    parser.add_argument("-o", "--output", type=Path, default="ict-face.h5", help="for `lifemask evaluate --model`")
    parser.add_argument("--interfaces", nargs="*", default=["fit", "glb", "command", "blender", "build"])
    options = parser.parse_args()
    kit = load_facekit(options.facekit)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[CACHE_VARIABLE] = scratch
        compare_keys(kit, options.output)
        time_interfaces(write_real_size(kit, Path(scratch, "real.h5")), Path(scratch), options.interfaces)


if __name__ == "__main__":
    main()
