"""The normal map and the roughness map."""

import cv2
import numpy as np

from lifemask.arrays import ByteArray
from lifemask.avatar.materials import ROUGHNESS
from lifemask.avatar.texture.detail import UNIT, as_detail, faded, to_bytes
from lifemask.avatar.texture.fill import Skin
from lifemask.avatar.texture.filters import blurred, mixed, resized, texels
from lifemask.avatar.texture.grain import mottling, pores
from lifemask.avatar.texture.layout import COARSE, shelf_painter, shelf_rows
from lifemask.avatar.texture.zones import zones
from lifemask.geometry.mesh import smoothstep
from lifemask.model.morphable import Topology

DEPTH = 0.45  # millimetres by which skin lies lower where it is black
STEEPEST = 0.55
HAIR_ROUGHNESS, OILY, LIP_ROUGHNESS = 0.72, -0.12, 0.42


def normal_map(skin: Skin) -> ByteArray:
    """Fine lines that are dark are taken to be deep. Clipping them keeps a mole or a brow from becoming a pit."""
    size, zone = len(skin.detail), zones()
    creases = (skin.tones[0] - blurred(skin.tones[0], 1.5)).clip(-0.12, 0.12) * resized(1 - zone.brows, COARSE) * 0.7
    heights = cv2.add(cv2.add(skin.detail, as_detail(creases, size)), faded(pores(size), 0.2 - 0.12 * zone.features))
    gain = 127.5 * DEPTH / UNIT * texels(1, heights) / 8  # Sobel's kernel weighs 8
    limit = np.int16(127.5 * STEEPEST / gain)
    # Rows run down and v runs up.
    right, down = (one.clip(-limit, limit) for one in cv2.spatialGradient(to_bytes(heights)))
    x, y = cv2.convertScaleAbs(right, alpha=-gain, beta=128), cv2.convertScaleAbs(down, alpha=gain, beta=128)
    squares = (255 * ((np.arange(256) - 128) / 127.5) ** 2).clip(0, 255).round().astype(np.uint8)
    rest = (127.5 + 127.5 * np.sqrt(1 - np.arange(256) / 255)).round().astype(np.uint8)
    normals = cv2.merge([x, y, cv2.LUT(cv2.add(cv2.LUT(x, squares), cv2.LUT(y, squares)), rest)])
    normals[: shelf_rows(size)] = 128, 128, 255
    return normals


def roughness_map(topology: Topology, skin: Skin) -> ByteArray:
    """(COARSE, COARSE). The brow and the nose are oily, the lips moist, and hair is dull."""
    zone = zones()
    oily = zone.face * smoothstep(1, 0.3, zone.x / np.interp(zone.y, [0, 25], [22, 55])) * smoothstep(-50, -35, zone.y)
    bare = mixed(ROUGHNESS["skin"] + OILY * oily, LIP_ROUGHNESS, np.maximum(zone.lips, zone.margins))
    dark = smoothstep(-0.2, -0.9, blurred(resized(skin.tones[0], len(bare)), 1.5))
    hairy = np.maximum(skin.hairy, dark * np.maximum(zone.beard, zone.brows))
    roughness = resized(mixed(bare, HAIR_ROUGHNESS, hairy), COARSE) + 0.015 * mottling()
    of_parts = np.zeros(topology.quads.max() + 1)
    for name, vertices in topology.parts.items():
        of_parts[vertices] = ROUGHNESS[name]
    roughness[: shelf_rows(COARSE)] = cv2.resize(
        shelf_painter()(of_parts), (COARSE, shelf_rows(COARSE)), interpolation=cv2.INTER_NEAREST
    )
    return cv2.convertScaleAbs(roughness, alpha=255)
