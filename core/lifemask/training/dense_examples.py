"""The dense network's examples: crops of samples with their labels."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lifemask.arrays import ByteArray, IntArray
from lifemask.geometry.mesh import smoothstep
from lifemask.perception.classes import HEATMAPS
from lifemask.perception.crop import Crop
from lifemask.perception.framing import HEAD_CENTRE, head_crop
from lifemask.training.data import augment
from lifemask.training.data.pool import Pool
from lifemask.training.data.population import Population
from lifemask.training.data.sample import ANY, FACIAL_HAIR, NOBODY, OTHER, SUBPIXEL_BITS
from lifemask.training.data.stream import Stream
from lifemask.training.networks.dense import MAP_SIZE, RESOLUTION

SHARES = 0.22, 0.05, 0.73  # photos, turned photos, rendered heads
FAITH_WHEN_TURNED = 0.1
PEOPLE = 2**15  # people fall into so many classes by their number


class DenseExamples:
    def __init__(self, work: Path, render: bool) -> None:
        pools, population = [Pool.load(work, validation) for validation in (False, True)], Population.load(work)
        self._sources = [Stream(pool.groups[0], population) if render else pool for pool in pools]

    def __call__(self, rng: np.random.Generator, validation: bool) -> dict[str, Any]:
        sample = self._sources[validation].draw(SHARES, rng)
        crop = augment.jittered(head_crop(sample.marks), rng.choice([0.012, 0.025]), rng)
        picture = augment.cut(sample.picture, crop, RESOLUTION, rng)
        points = np.column_stack([crop.from_photo(sample.points[:, :2]), sample.points[:, 2] / crop.side])
        materials, heatmaps = _cut_materials(sample.materials, crop), _draw_heatmaps(sample.segments, crop)
        if not np.any(materials == FACIAL_HAIR):  # on a face with no sure beard, a doubtful shadow is none either
            materials &= ANY - FACIAL_HAIR
        if not validation:
            if rng.random() < 0.15:
                materials[augment.occlude(picture, rng)[::2, ::2] > 0] = OTHER
            picture = augment.degrade(picture, rng)
        # MediaPipe's landmarks slide as a face turns, and the network must not learn that.
        yaw = abs(sample.camera(picture).angles(HEAD_CENTRE)[0])
        faith = FAITH_WHEN_TURNED + (1 - FAITH_WHEN_TURNED) * smoothstep(35, 12, np.array([yaw], np.float32))
        return {
            "picture": picture,
            "faith": faith,
            "points": points.astype(np.float32),
            "heatmaps": heatmaps,
            "materials": materials,
            "identity": sample.identity,
            "person": sample.person[0] % PEOPLE if sample.person[0] != NOBODY else np.int64(NOBODY),
            "exact": sample.exact,
        }


def _cut_materials(materials: ByteArray, crop: Crop) -> ByteArray:
    matrix = np.column_stack([crop.axes.T * crop.side / MAP_SIZE, crop.to_photo(np.full(2, 0.5 / MAP_SIZE)) - 0.5])
    return cv2.warpAffine(
        materials, matrix, (MAP_SIZE, MAP_SIZE), flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP, borderValue=(ANY,)
    )


def _draw_heatmaps(segments: IntArray, crop: Crop) -> ByteArray:
    """All maps are drawn in one go, one below the other."""
    ends = crop.from_photo(segments[:, 1:].reshape(-1, 2, 2) / 2**SUBPIXEL_BITS) * MAP_SIZE - 0.5
    inside = np.abs(ends[:, 0, 1] - MAP_SIZE / 2) + np.abs(ends[:, 1, 1] - ends[:, 0, 1]) < MAP_SIZE / 2 - 2
    ends[..., 1] += MAP_SIZE * segments[:, :1]
    sheet = np.zeros((len(HEATMAPS) * MAP_SIZE, MAP_SIZE), np.uint8)
    lines: Any = (ends[inside] * 2**SUBPIXEL_BITS).round().astype(np.int32)
    cv2.polylines(sheet, lines, False, (255,), 1, cv2.LINE_AA, SUBPIXEL_BITS)
    return cv2.convertScaleAbs(cv2.GaussianBlur(sheet, (3, 3), 0), alpha=1.7).reshape(-1, MAP_SIZE, MAP_SIZE)
