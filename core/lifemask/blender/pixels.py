"""Pictures as Blender holds them: (H, W, 4) from 0 to 1, bottom row first. Imports only NumPy."""

import struct
import zlib

import numpy as np

from lifemask.arrays import FloatArray

RGB, RGBA = 2, 6  # PNG's colour types
FULL_STROKE = 0.08
UP_FILTER = 2  # each row is stored as its difference from the one above


def to_srgb(linear: FloatArray) -> FloatArray:
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * np.abs(linear) ** (1 / 2.4) - 0.055)


def sample(pixels: FloatArray, uvs: FloatArray) -> FloatArray:
    """(N, 2) -> (N, 4), from the nearest pixel."""
    columns, rows = (uvs.clip(0, 1) * (np.array(pixels.shape[1::-1]) - 1)).round().astype(int).T
    return pixels[rows, columns]


def with_paint(painted: FloatArray, before: FloatArray, after: FloatArray) -> FloatArray:
    """What the user made of one bake, carried to the next. A faint stroke tints it, and a strong one stays as it is."""
    strength = (np.abs(painted - before).max(axis=2, keepdims=True) / FULL_STROKE).clip(max=1)
    return painted + (1 - strength) * (after - before)


def encode_png(pixels: FloatArray) -> bytes:
    """Holds the pixels and nothing else, which Blender's own writer does not promise."""
    (height, width), opaque = pixels.shape[:2], (pixels[..., 3] >= 1).all()
    rows = (pixels[::-1, :, : 3 if opaque else 4].clip(0, 1) * 255).round().astype("u1").reshape(height, -1)
    filtered = np.insert(np.diff(rows, axis=0, prepend=np.zeros_like(rows[:1])), 0, UP_FILTER, axis=1)
    header = struct.pack(">IIBB3x", width, height, 8, RGB if opaque else RGBA)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(filtered.tobytes(), 3), b"IEND"
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
