"""The benchmark's inputs, made in the temporary folder from the sample photo and the embedded head."""

import sys
import tempfile
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageCms, ImageOps
from PIL.ExifTags import Base

import lifemask
from lifemask.geometry.mesh import distances
from lifemask.model.storage import embedded_model
from sources import ROOT

sys.path.append(str(ROOT / "tests/library"))
from foreign_heads import refined, scanned
from model_files import write_bfm_h5

PORTRAIT = 105, 0, 345, 240  # head and collar, within the sample
BASEL_VERTICES, BASEL_MODES = 53490, (199, 100, 199)
SURREY_VERTICES, SURREY_MODES = 3448, 63  # of the model that eos is made for
SURREY_KEYS = "jawOpen", "mouthSmileLeft", "mouthSmileRight", "browInnerUp", "mouthPucker", "mouthShrugLower"
SKIN_COLOUR = 0.7, 0.55, 0.45
VIDEO_SIZE, VIDEO_RATE, TAKE_RATE = (1280, 720), 30, 60


@cache
def photo(width: int, height: int) -> Path:
    portrait = Image.open(ROOT / "samples/portrait.jpg").convert("RGB").crop(PORTRAIT)
    ImageOps.pad(portrait, (width, height)).save(path := _new("photo.jpg"), quality=92)
    return path


@cache
def phone_photo(width: int, height: int) -> Path:
    """Stored on its side, with a colour profile that must be applied, as Display P3 must."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    (exif := Image.Exif())[Base.Orientation] = 6
    stored = Image.fromarray(np.rot90(np.array(Image.open(photo(height, width))))[..., ::-1])
    stored.save(path := _new("phone.jpg"), quality=92, icc_profile=swapped, exif=exif)
    return path


def folder(count: int, width: int, height: int) -> Path:
    (links := _new("photos")).mkdir()
    for number in range(count):
        (links / f"{number:06}.jpg").hardlink_to(photo(width, height))
    return links


@cache
def video(seconds: int) -> Path:
    """The photo, swaying."""
    still, path = cv2.cvtColor(np.array(Image.open(photo(*VIDEO_SIZE))), cv2.COLOR_RGB2BGR), _new("video.mp4")
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), VIDEO_RATE, VIDEO_SIZE)
    for time in np.arange(seconds * VIDEO_RATE) / VIDEO_RATE:
        sway = cv2.getRotationMatrix2D((VIDEO_SIZE[0] / 2, VIDEO_SIZE[1]), 8 * np.sin(2 * time), 0.8)
        writer.write(cv2.warpAffine(still, sway, VIDEO_SIZE))
    writer.release()
    return path


@cache
def take(seconds: int) -> Path:
    times, names = np.arange(seconds * TAKE_RATE) / TAKE_RATE, embedded_model().expression_names
    curves = 0.2 + 0.2 * np.sin(np.outer(times, np.linspace(1, 9, len(names) + 9)))
    lifemask.Take.bridging(times, np.ones(len(times), bool), names, curves, []).save(path := _new("take.csv"))
    return path


@cache
def basel_model(real_size: bool) -> Path:
    """Our face in the Basel Face Model's 2019 layout, with as many modes, and as many vertices or a tenth."""
    model, rng = embedded_model(), np.random.default_rng(0)
    axis, surface = model.face_centre - [0, 0, 0.08], model.topology.triangles_of("skin", "eyes")
    points, triangles = scanned(model.mean, surface, axis, 0.00175 if real_size else 0.00243)
    sources = model.identity, 0.2 * model.expressions, 10 * model.identity
    mixes = (rng.normal(0, count**-0.5, (one.shape[2], count)) for one, count in zip(sources, BASEL_MODES, strict=True))
    values = [
        points.on(model.mean),
        *(points.on(one) @ mix.astype("f") for one, mix in zip(sources, mixes, strict=True)),
    ]
    if real_size:
        points, triangles = refined(len(points), triangles, BASEL_VERTICES)
        values = [points.on(one) for one in values]
    mean, shape, expression, colour = values
    return write_bfm_h5(_new("model.h5"), mean, triangles, shape, expression, 0 * mean + SKIN_COLOUR, colour)


@cache
def paired_model(real_size: bool = True) -> Path:
    lifemask.load_model(path := basel_model(real_size))
    return path


@cache
def peer_model() -> Path:
    """The eos package has no model, so it gets our face at the size of its own, in millimetres."""
    model, path = embedded_model(), _new("model.npz")
    skin = np.unique(model.exterior)
    near = skin[distances(model.face_centre[None], model.mean[skin])[0].argsort()[:SURREY_VERTICES]]
    kept, triangles = np.unique(model.exterior[np.isin(model.exterior, near).all(axis=1)], return_inverse=True)
    tracked, keys = model.tracked.on(model.mean)[:468], [model.expression_names.index(key) for key in SURREY_KEYS]
    chosen = distances(model.landmarks.on(model.mean), tracked).argmin(axis=1)
    np.savez(
        path,
        mean=1000 * model.mean[kept],
        identity=1000 * model.identity[kept, :, :SURREY_MODES],
        keys=1000 * model.expressions[kept][..., keys].transpose(2, 0, 1),
        triangles=triangles.reshape(-1, 3),
        chosen=chosen,  # MediaPipe's point for each of the 68
        vertices=distances(tracked[chosen], model.mean[kept]).argmin(axis=1),
    )
    return path


def _new(name: str) -> Path:
    return Path(tempfile.mkdtemp(), name)
