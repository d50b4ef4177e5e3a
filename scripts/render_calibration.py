"""Renders ICT-FaceKit heads, on which calibrate.py measures the landmark network. Needs `bpy`; resumable.

Each picture NNNNN.jpg has an NNNNN.npz with its camera and what made the head.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from calibration.painted import paint, visible_triangles
from calibration.studio import Studio
from lifemask.training.data.facekit import load_facekit
from lifemask.training.data.sitters import random_camera, random_expression
from sources import RENDERS

SEED = 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("facekit", type=Path, help="the ICT-FaceKit folder")
    parser.add_argument("--count", type=int, default=2000)
    options = parser.parse_args()
    kit, studio = load_facekit(options.facekit), Studio()
    RENDERS.mkdir(parents=True, exist_ok=True)
    for index in range(options.count):
        label = RENDERS / f"{index:05}.npz"
        if label.exists():
            continue
        rng = np.random.default_rng([SEED, index])
        expression, identity = random_expression(rng), rng.normal(size=len(kit.identity))
        vertices = kit.shape(identity, expression)
        studio.show(vertices, visible_triangles(kit), paint(kit, rng))
        camera = random_camera(
            vertices[kit.landmarks[17:]].mean(axis=0) + np.array([0, 0.01, -0.05]), 0.32, 320, 72, rng
        )
        studio.light_at_random(rng)
        studio.shoot(camera, label.with_suffix(".jpg"))
        fields: dict[str, Any] = asdict(camera)
        np.savez(label, identity=identity, expression=json.dumps(expression), **fields)


if __name__ == "__main__":
    main()
