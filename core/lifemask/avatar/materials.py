"""How each part of the head reflects light, and the encoding of pictures."""

import cv2

from lifemask.arrays import ByteArray
from lifemask.avatar.texture.maps import Maps

ROUGHNESS = {"skin": 0.6, "eyes": 0.12, "teeth": 0.3, "gums": 0.3, "tongue": 0.4, "lashes": 0.8, "clear": 0.1}
QUALITY = [cv2.IMWRITE_JPEG_QUALITY, 94]
# A normal map's detail is all in its hue, of which JPEG otherwise keeps every fourth pixel.
FULL_COLOUR = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]


def encode_picture(pixels: ByteArray, suffix: str = ".jpg", *, full_colour: bool = False) -> bytes:
    """Encodes RGB or grey pixels and nothing else, so no metadata can come along."""
    options = QUALITY + FULL_COLOUR * full_colour if suffix in (".jpg", ".jpeg") else []
    stored = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(suffix, stored, options)[1].tobytes()


def encode_maps(maps: Maps) -> dict[str, bytes]:
    """JPEGs of "albedo", and of "normal" and "roughness" where there are such maps."""
    present = {name: pixels for name, pixels in vars(maps).items() if pixels is not None}
    return {name: encode_picture(pixels, full_colour=name == "normal") for name, pixels in present.items()}
