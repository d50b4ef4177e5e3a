"""Reads a picture file or array into upright sRGB pixels."""

import io
import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps

from lifemask.arrays import ByteArray
from lifemask.errors import PhotoError
from lifemask.perception.lens import Lens, read_lens
from lifemask.resources import usable_cpus

PhotoSource = str | os.PathLike[str] | ByteArray

MAX_PIXELS = 160_000_000
# Pillow knows many more, and hands some of them to other programs.
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF", "BMP")
BEHIND_TRANSPARENCY = (128, 128, 128)
SPACES = {"L": "L", "LA": "L", "CMYK": "CMYK"}  # in which a profile takes a mode's colours, if not RGB
STRIP_PIXELS = 2**17

pillow_heif.register_heif_opener()


@dataclass(frozen=True)
class Photo:
    name: str  # for messages; never stored in an export
    pixels: ByteArray  # (H, W, 3) sRGB
    lens: Lens | None = None
    _halvings: list[ByteArray] = field(default_factory=list, repr=False)

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    def reduced(self, step: float) -> tuple[ByteArray, int]:
        """The photo halved until sampling it every `step` original pixels does not alias, and the reduction."""
        pixels, level = self.pixels, 0
        while step > 1.5 * 2**level and min(pixels.shape[:2]) >= 2:
            if level == len(self._halvings):
                height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
                even = pixels[: 2 * height, : 2 * width]
                self._halvings.append(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
            pixels, level = self._halvings[level], level + 1
        return pixels, 2**level


def shrunk(pixels: ByteArray, longest_side: float) -> ByteArray:
    """The picture, scaled down if it is longer than that."""
    zoom = longest_side / max(pixels.shape[:2])
    size = [max(1, round(zoom * extent)) for extent in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA) if zoom < 1 else pixels


def load_photo(source: PhotoSource, array_name: str = "the picture") -> Photo:
    if isinstance(source, np.ndarray):
        if source.dtype != np.uint8 or source.ndim != 3 or source.shape[2] != 3 or not source.size:
            raise PhotoError(f"A picture must be a (height, width, 3) uint8 array, not {source.shape} {source.dtype}.")
        _check_size(array_name, source.shape[0] * source.shape[1])
        return Photo(array_name, np.array(source, order="C"))
    if not isinstance(source, str | os.PathLike):
        raise PhotoError(f"A photo must be a path or an RGB uint8 array, not {type(source).__name__}.")
    path = Path(source)
    try:
        # Pillow warns of odd metadata, which we survive, and of sizes that our own limit covers.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as image:
            _check_size(path.name, image.width * image.height)
            ImageOps.exif_transpose(image, in_place=True)
            return Photo(path.name, _srgb_pixels(image), read_lens(image.getexif(), image.size))
    except Image.DecompressionBombError as error:
        raise _too_large(path.name) from error
    except Image.UnidentifiedImageError as error:
        raise PhotoError(
            f"{path.name} is not a JPEG, PNG, WebP, TIFF, HEIC, AVIF or BMP picture, or is cut off."
        ) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        if reason := getattr(error, "strerror", None):
            raise PhotoError(f"Cannot read {path}: {reason}.") from error
        raise PhotoError(f"{path.name} is damaged or cut off ({str(error).strip()}).") from error


def _check_size(name: str, pixels: int) -> None:
    if pixels > MAX_PIXELS:
        raise _too_large(name)


def _too_large(name: str) -> PhotoError:
    return PhotoError(f"{name} is larger than the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down or crop it.")


def _srgb_pixels(image: Image.Image) -> ByteArray:
    """In strips, which stay in the processor's cache and share a colour profile's cost between its cores."""
    pixels, rows = np.empty((image.height, image.width, 3), np.uint8), STRIP_PIXELS // image.width + 1
    space = "L" if image.mode.startswith(("I", "F")) else SPACES.get(image.mode, "RGB")
    transform = _profile_transform(image.info.get("icc_profile"), space)

    def fill(top: int) -> None:
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        pixels[top : top + rows] = _to_srgb(strip, space, transform)

    with ThreadPoolExecutor(usable_cpus()) as pool:
        list((pool.map if transform else map)(fill, range(0, image.height, rows)))
    return pixels


def _to_srgb(image: Image.Image, space: str, transform: ImageCms.ImageCmsTransform | None) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # deep grey, which Pillow's own conversion would clip
        white = 1 if image.mode == "F" else 65535
        image = Image.fromarray(cv2.convertScaleAbs(np.asarray(image, np.float32), alpha=255 / white))
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    colours = image if image.mode == space else image.convert(space)
    if transform:
        colours = transform.apply(colours)
    if colours.mode != "RGB":
        colours = colours.convert("RGB")
    return Image.composite(colours, Image.new("RGB", image.size, BEHIND_TRANSPARENCY), alpha) if alpha else colours


def _profile_transform(profile: bytes | None, space: str) -> ImageCms.ImageCmsTransform | None:
    # Viewers, too, ignore a profile that is broken or left over from another colour space.
    with suppress(ImageCms.PyCMSError, OSError):
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile)) if profile else None
        if source and not ImageCms.getProfileDescription(source).startswith("sRGB"):
            return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), space, "RGB")
    return None
