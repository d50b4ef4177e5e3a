"""Rendered clips of a random head that talks, blinks, smiles and turns in a known way."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray
from lifemask.avatar.shape import Shape
from lifemask.evaluation.render import BEHIND_THE_FACE, render
from lifemask.fitting.camera import Camera
from lifemask.model.morphable import MorphableModel, blend
from lifemask.tracking.take import Take

RATE = 30
FIELD, DISTANCE = 0.34, 0.8  # metres
BLINK = [-0.07, 0, 0.03, 0.16], [0, 1, 1, 0]  # seconds and weights


def script(names: tuple[str, ...], seconds: float, rng: np.random.Generator) -> Take:
    """Every motion has its own pace, so that they meet in many combinations. The eye angles are left at 0."""
    times = np.arange(round(seconds * RATE)) / RATE

    def wave(hertz: float) -> FloatArray:
        return np.sin(2 * np.pi * (hertz * rng.uniform(0.85, 1.15) * times + rng.uniform()))

    starts = np.arange(0.5, seconds - 0.5, 1.1)
    blink = sum(np.interp(times - start - rng.uniform(0, 0.3), *BLINK) for start in starts)
    smile, look = 0.8 * wave(0.3).clip(0) ** 2, 0.6 * wave(0.45)
    curves = {"jawOpen": 0.55 * wave(2).clip(0) * (2 * wave(0.4) + 1).clip(0, 1)}
    curves |= {"eyeBlinkLeft": blink, "eyeBlinkRight": blink, "mouthSmileLeft": smile, "mouthSmileRight": smile}
    curves |= dict.fromkeys(("eyeLookInLeft", "eyeLookOutRight"), look.clip(0))
    curves |= dict.fromkeys(("eyeLookOutLeft", "eyeLookInRight"), (-look).clip(0))
    weights = np.column_stack([curves.get(name, 0 * times) for name in names])
    angles = np.radians([30, 10, 8]) * np.column_stack([wave(0.25), wave(0.35), wave(0.2)])
    return Take(times, names, weights, angles, np.zeros((len(times), 2, 3)), np.ones(len(times), bool))


def perform(model: MorphableModel, take: Take, size: int, rng: np.random.Generator) -> Iterator[ByteArray]:
    """A square picture of one random head for each frame of the take."""
    shape = Shape(model, rng.standard_normal(model.identity.shape[2:]))
    colours, light = model.colours * rng.uniform(0.6, 1.1), rng.uniform([-0.7, 0, 1], [0.7, 0.7, 1])
    backdrop, centre = np.full((size, size, 3), rng.integers(60, 180, 3), np.uint8), model.face_centre + BEHIND_THE_FACE
    camera = Camera.orbiting(centre, 0, 0, DISTANCE, FIELD, size)
    for weights, (yaw, pitch, roll) in zip(take.weights, take.head_angles, strict=True):
        y, x, z = (cv2.Rodrigues(turn)[0] for turn in np.array([[0, -yaw, 0], [pitch, 0, 0], [0, 0, roll]]))
        vertices = (shape.neutral + blend(shape.keys, weights) - centre) @ (y @ x @ z).T + centre
        yield render(model, vertices, colours, camera, backdrop, light, 0.35)


def write_clip(path: Path, pictures: Iterable[ByteArray], size: tuple[int, int], rate: float = RATE) -> None:
    """As MPEG-4, with each picture in the middle of a frame of that width and height."""
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mp4v"), rate, size)
    for picture in pictures:
        across, down = size[0] - picture.shape[1], size[1] - picture.shape[0]
        margins = down // 2, down - down // 2, across // 2, across - across // 2
        writer.write(cv2.copyMakeBorder(picture[..., ::-1], *margins, cv2.BORDER_REPLICATE))
    writer.release()
