"""The dense network's examples: crops of samples with their labels."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lifemask.arrays import ByteArray, IntArray
from lifemask.model.storage import embedded_model
from lifemask.model.symmetry import twins
from lifemask.perception.classes import HEATMAPS, MIRRORED_HEATMAPS
from lifemask.perception.crop import Crop
from lifemask.perception.framing import head_crop
from lifemask.perception.landmark_sets import INNER_FEATURES, among_features
from lifemask.training.data import augment
from lifemask.training.data.pool import Pool
from lifemask.training.data.sample import ANY, FACIAL_HAIR, OTHER, SUBPIXEL_BITS
from lifemask.training.networks.dense import MAP_SIZE, RESOLUTION

SHARES = 0.27, 0.18, 0.55  # photos, turned photos, rendered heads
FITTED_FEATURE, FITTED_SURFACE = 0.8, 0.25  # how much a photo's points count, whose labels are only a fit


class DenseExamples:
    def __init__(self, work: Path) -> None:
        model = embedded_model()
        self.twins = twins(model, model.dense)
        self._pools = [Pool.load(work, validation) for validation in (False, True)]
        self._fitted_weights = np.full(len(model.dense), FITTED_SURFACE, np.float32)
        self._fitted_weights[among_features(INNER_FEATURES)] = FITTED_FEATURE

    def __call__(self, rng: np.random.Generator, validation: bool) -> dict[str, Any]:
        sample = self._pools[validation].draw(SHARES, rng)
        crop = augment.jittered(head_crop(sample.marks), rng.choice([0.015, 0.03]), rng)
        picture, points = augment.cut(sample.picture, crop, RESOLUTION, rng), crop.from_photo(sample.points)
        materials, heatmaps = _cut_materials(sample.materials, crop), _draw_heatmaps(sample.segments, crop)
        if not np.any(materials == FACIAL_HAIR):  # on a face with no sure beard, a doubtful shadow is none either
            materials &= ANY - FACIAL_HAIR
        if not validation:
            if rng.random() < 0.2:
                materials[augment.occlude(picture, rng)[::2, ::2] > 0] = OTHER
            picture = augment.degrade(picture, rng)
        if rng.random() < 0.5:
            picture, materials, heatmaps = (
                cv2.flip(picture, 1),
                cv2.flip(materials, 1),
                heatmaps[MIRRORED_HEATMAPS, :, ::-1],
            )
            points = points[self.twins] * [-1, 1] + [1, 0]
        weights = np.maximum(self._fitted_weights, sample.exact)
        return {
            "picture": picture,
            "points": points.astype(np.float32),
            "weights": weights,
            "heatmaps": heatmaps.copy(),
            "materials": materials,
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
