"""How each part of the head reflects light, and the encoding of pictures."""

import cv2

from lifemask.arrays import ByteArray

ROUGHNESS = {"skin": 0.6, "eyes": 0.12, "teeth": 0.3, "tongue": 0.4, "lashes": 0.8, "clear": 0.1}


def encode_picture(pixels: ByteArray, suffix: str = ".jpg") -> bytes:
    """Encodes RGB pixels and nothing else, so no metadata can come along."""
    options = [cv2.IMWRITE_JPEG_QUALITY, 94] if suffix in (".jpg", ".jpeg") else []
    return cv2.imencode(suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()
