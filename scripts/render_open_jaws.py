"""Renders ICT-FaceKit heads at rest and with the jaw open, for calibrate_photos.py. Needs `bpy`."""

import argparse
from pathlib import Path

import numpy as np

from calibration.painted import paint, visible_triangles
from calibration.studio import Studio
from lifemask.fitting.camera import Camera
from lifemask.training.data.facekit import load_facekit
from sources import OPEN_JAWS

SEED, HEADS = 2, 40


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("facekit", type=Path, help="the ICT-FaceKit folder")
    kit, studio = load_facekit(parser.parse_args().facekit), Studio()
    for index in range(HEADS):
        rng = np.random.default_rng([SEED, index])
        identity, colours = rng.normal(size=len(kit.identity)), paint(kit, rng)
        middle = kit.mean[kit.landmarks].mean(axis=0) - [0, 0, 0.05]
        camera = Camera.orbiting(middle, rng.normal(0, 15), rng.normal(0, 6), rng.uniform(0.6, 2), 0.34, 384)
        studio.light_at_random(rng)
        for name, weight in (("shut", 0.0), ("open", rng.uniform(0.35, 0.8))):
            studio.show(kit.shape(identity, {"jawOpen": weight}), visible_triangles(kit), colours)
            studio.shoot(camera, OPEN_JAWS / f"{index:02}" / f"{name}.jpg")


if __name__ == "__main__":
    main()
