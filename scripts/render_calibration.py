"""Renders heads of known shape, on which calibrate.py measures the landmark network. Needs `bpy`; resumable.

Each picture NNNNN.jpg has an NNNNN.npz with its camera and what made the head. "painted" heads are ICT-FaceKit's.
"skinned" ones are ours, with skins lifted from photos, so they need a first calibration on painted heads.
"""

import argparse
import json
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from calibration.ict import FaceKit, load_facekit
from calibration.painted import paint, visible_triangles
from calibration.sitters import random_camera, random_expression
from calibration.skins import lift_skin
from calibration.studio import Studio
from lifemask.arrays import FloatArray
from lifemask.avatar.materials import encode_picture
from lifemask.geometry.mesh import triangulate
from sources import RENDERS

Sitter = tuple[FloatArray, FloatArray]  # identity, and the middle of the face
SHAPE_VARIETY = 0.7  # added to a fitted identity, which is nearer the mean than its owner


def seat_painted(kit: FaceKit, studio: Studio, expression: dict[str, float], rng: np.random.Generator) -> Sitter:
    identity = rng.normal(size=len(kit.identity))
    vertices = kit.shape(identity, expression)
    studio.show_painted(vertices, visible_triangles(kit), paint(kit, rng))
    return identity, vertices[kit.landmarks[17:]].mean(axis=0)


def seat_skinned(data: Path, studio: Studio, expression: dict[str, float], rng: np.random.Generator) -> Sitter:
    head = lift_skin(data, rng)
    model, texture = head.model, RENDERS / "skin.jpg"
    identity = head.identity + SHAPE_VARIETY * rng.normal(size=len(head.identity))
    vertices = model.shape(identity, np.array([expression.get(name, 0) for name in model.expression_names]))
    texture.write_bytes(encode_picture(head.texture))
    studio.show_textured(vertices, head.triangles, triangulate(head.uvs), texture)
    return identity, model.face_centre


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["painted", "skinned"])
    parser.add_argument("source", type=Path, help="the ICT-FaceKit folder, or the one with london/ and fairface/")
    parser.add_argument("--count", type=int, default=2000)
    options = parser.parse_args()
    painted = options.kind == "painted"
    seat = partial(seat_painted, load_facekit(options.source)) if painted else partial(seat_skinned, options.source)
    folder, studio = RENDERS / options.kind, Studio()
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(options.count):
        label = folder / f"{index:05}.npz"
        if label.exists():
            continue
        rng = np.random.default_rng([int(painted), index])
        expression = random_expression(rng)
        identity, face = seat(studio, expression, rng)
        camera = random_camera(face, rng)
        studio.light_at_random(rng)
        studio.shoot(camera, label.with_suffix(".jpg"))
        fields: dict[str, Any] = asdict(camera)
        np.savez(label, identity=identity, expression=json.dumps(expression), **fields)


if __name__ == "__main__":
    main()
