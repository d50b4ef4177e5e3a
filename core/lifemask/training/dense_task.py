"""Examples and losses of the dense network."""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lifemask.arrays import ByteArray, IntArray
from lifemask.model.storage import embedded_model
from lifemask.model.symmetry import twins
from lifemask.perception.classes import HEATMAPS, MIRRORED_HEATMAPS, Material
from lifemask.perception.crop import Crop
from lifemask.perception.framing import HEAD_SIDE, head_crop
from lifemask.perception.landmark_sets import INNER_FEATURES, among_features
from lifemask.perception.networks import FORMAT_VERSION
from lifemask.training.data import augment
from lifemask.training.data.pool import Pool
from lifemask.training.data.sample import ANY, FACIAL_HAIR, OTHER, SUBPIXEL_BITS
from lifemask.training.networks.dense import MAP_SIZE, RESOLUTION, DenseNetwork
from lifemask.training.task import Batch, Task

SHARES = 0.27, 0.18, 0.55
STAGE_WEIGHTS = 0.3, 0.4, 1.0
FITTED_FEATURE, FITTED_SURFACE = 0.8, 0.25  # how much a photo's points count, whose labels are only a fit
HEATMAP_WEIGHT, MATERIAL_WEIGHT = 6.0, 2.0


class DenseTask(Task):
    def __init__(self, work: Path) -> None:
        super().__init__()
        model = embedded_model()
        self.network, self.resolution = DenseNetwork(len(model.dense)), RESOLUTION
        self._pools, self._twins = (
            [Pool.load(work, validation) for validation in (False, True)],
            twins(model, model.dense),
        )
        self.outputs = ["points", "spreads", "heatmaps", "materials"]
        self.metadata = {"lifemask_dense": FORMAT_VERSION, "twins": json.dumps(self._twins.tolist())}
        self._face = torch.from_numpy(np.flatnonzero(model.dense.on(model.regions["face"]) > 0.5))
        self._fitted_weights = np.full(len(model.dense), FITTED_SURFACE, np.float32)
        self._fitted_weights[among_features(INNER_FEATURES)] = FITTED_FEATURE

    def forward(self, pictures: Tensor) -> tuple[Tensor, ...]:
        estimates, cells = self.network(pictures)
        heatmaps, materials = (
            functional.pixel_shuffle(cells, 2).permute(0, 2, 3, 1).split([len(HEATMAPS), len(Material)], 3)
        )
        return estimates[-1, ..., :2], estimates[-1, ..., 2:].exp(), heatmaps.clamp(0, 1), materials.softmax(3)

    def example(self, rng: np.random.Generator, validation: bool) -> dict[str, Any]:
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
            points = points[self._twins] * [-1, 1] + [1, 0]
        weights = np.maximum(self._fitted_weights, sample.exact)
        return {
            "picture": picture,
            "points": points.astype(np.float32),
            "weights": weights,
            "heatmaps": heatmaps.copy(),
            "materials": materials,
            "exact": sample.exact,
        }

    def losses(self, result: tuple[Tensor, ...], batch: Batch, progress: float) -> dict[str, Tensor]:
        estimates, cells = result
        misses, log_spreads = (estimates[..., :2] - batch["points"]).abs(), estimates[..., 2:].clamp(-7.5, 0)
        surprise = (misses * (-log_spreads).exp() + log_spreads).sum(3)  # Laplace's distribution along each axis
        points = (surprise * batch["weights"]).mean((1, 2)) @ surprise.new_tensor(STAGE_WEIGHTS)
        heatmaps, logits = functional.pixel_shuffle(cells, 2).float().split([len(HEATMAPS), len(Material)], 1)
        boundaries = (
            (heatmaps - batch["heatmaps"] / 255).square().sum(1).mean((1, 2)) * (0.4 + 0.6 * batch["exact"][:, 0])
        ).mean()
        allowed = torch.stack([(batch["materials"] >> material) & 1 for material in Material], 1)
        materials = -((logits.softmax(1) * allowed).sum(1) + 1e-4).log().mean()
        millimetres, exact = (
            1000 * HEAD_SIDE * misses[-1][:, self._face].detach().norm(dim=2).mean(1),
            batch["exact"][:, 0],
        )
        return {
            "loss": points + HEATMAP_WEIGHT * boundaries + MATERIAL_WEIGHT * materials,
            "rendered mm": millimetres @ exact / exact.sum().clamp(1),
            "photo mm": millimetres @ (1 - exact) / (1 - exact).sum().clamp(1),
            "boundaries": boundaries,
            "materials": materials,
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
