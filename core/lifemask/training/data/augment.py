"""The accidents of real photos: framing, things in front of the face, colour, blur and noise."""

from functools import cache

import cv2
import numpy as np

from lifemask.arrays import ByteArray
from lifemask.perception.crop import Crop
from lifemask.perception.photo import Photo
from lifemask.training.data.backdrop import backdrop


def jittered(crop: Crop, amount: float, rng: np.random.Generator) -> Crop:
    shift, zoom, turn = rng.normal(0, amount, 2), rng.normal(0, 1.7 * amount), rng.normal(0, 4 * amount)
    return Crop(crop.centre + crop.side * shift, crop.side * np.exp(zoom), crop.angle + turn)


def cut(picture: ByteArray, crop: Crop, resolution: int, rng: np.random.Generator) -> ByteArray:
    if rng.random() < 0.08:  # a face at the edge of its photo
        middle = crop.centre + rng.normal(0, 0.05 * crop.side, 2)
        reach = crop.side * rng.uniform(0.22, 0.6, (2, 2)) * [[-1], [1]]
        (left, top), (right, bottom) = np.clip(middle + reach, 0, picture.shape[1::-1]).astype(int)
        if right > left and bottom > top:
            picture, crop = picture[top:bottom, left:right], Crop(crop.centre - [left, top], crop.side, crop.angle)
    return crop.cut(
        Photo("", picture), resolution, cv2.BORDER_CONSTANT if rng.random() < 0.25 else cv2.BORDER_REPLICATE
    )


def occlude(picture: ByteArray, rng: np.random.Generator) -> ByteArray:
    """Draws a hand, a microphone or some object over the picture. Returns how far each pixel is covered, 0..255."""
    size = len(picture)
    cover, kind = np.zeros((size, size), np.uint8), rng.random()
    tip, angle = size * rng.normal([0.5, 0.65], 0.16), rng.normal(0, 1.1)
    along, across = np.array([np.sin(angle), np.cos(angle)]), np.array([np.cos(angle), -np.sin(angle)])
    if kind < 0.5:
        skin = np.median(picture[size // 2, size // 3 : -size // 3], axis=0) * rng.uniform(0.8, 1.25) + rng.normal(
            0, 4, 3
        )
        finger = size * rng.uniform(0.05, 0.085)
        starts = tip + finger * (np.arange(rng.integers(1, 5))[:, None] * across + rng.uniform(0, 1.5, (1, 1)) * along)
        limbs = [(tip + finger * (5.5 * along + across), tip + size * along, 3.6 * finger)]
        limbs += [(start + finger * rng.normal(0, 0.4, 2), start + 4.5 * finger * along, finger) for start in starts]
        paint, shades = np.zeros_like(picture), [(1, 0.65), (0.75, 0.88), (0.45, 1)]
    else:
        skin, paint, shades = np.zeros(3), backdrop(picture, size, rng), []
        width = size * rng.uniform(0.02, 0.3)
        limbs = [(tip, tip + along * size * rng.uniform(0, 0.8), width * rng.uniform(0.3, 1)), (tip, tip, width)]
    for start, end, width in limbs:
        ends = start.astype(int).tolist(), end.astype(int).tolist()
        cv2.line(cover, *ends, (255,), int(width) + 1)
        for share, shade in shades:
            cv2.line(paint, *ends, (skin * shade).tolist(), int(share * width) + 1)
    opacity = cv2.blur(cover, (2, 2)).astype(np.float32) / 255
    picture[:] = cv2.blendLinear(picture, cv2.blur(paint, (3, 3)), 1 - opacity, opacity)
    return cover


def degrade(picture: ByteArray, rng: np.random.Generator) -> ByteArray:
    size, chances = len(picture), rng.random(7)
    if chances[0] < 0.15:  # uneven light
        gains = cv2.resize(np.exp(rng.normal(-0.1, 0.35, (4, 4))).astype(np.float32), (size, size))
        picture = cv2.convertScaleAbs(picture * gains[..., None])
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.22))
    levels = levels * 255 * np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.06, 3)) + rng.normal(0, 7)
    picture = cv2.LUT(picture, levels.clip(0, 255).astype(np.uint8)[None])
    if chances[1] < 0.1:
        picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if chances[2] < 0.15:
        small = int(size * rng.uniform(0.25, 0.8))
        picture = cv2.resize(cv2.resize(picture, (small, small), interpolation=cv2.INTER_AREA), (size, size))
    elif chances[2] < 0.22:
        picture = cv2.GaussianBlur(picture, (7, 7), rng.uniform(0.3, 2), sigmaY=rng.uniform(0.3, 2))
    elif chances[2] < 0.5:  # a large photo, scaled down, is sharper than our sources
        strength = rng.uniform(0.3, 1.5)
        picture = cv2.addWeighted(picture, 1 + strength, cv2.GaussianBlur(picture, (3, 3), 0), -strength, 0)
    if chances[3] < 0.35:
        start, strength = rng.integers(len(_grain()) - picture.size), rng.uniform(0, 0.25)
        picture = cv2.addWeighted(
            picture, 1, _grain()[start : start + picture.size].reshape(picture.shape), strength, -128 * strength
        )
    if chances[4] < 0.1:
        _, jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 80))])
        picture = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_UNCHANGED))
    return picture


@cache
def _grain() -> ByteArray:
    return np.random.default_rng(0).normal(128, 32, 2**20).clip(0, 255).astype(np.uint8)
