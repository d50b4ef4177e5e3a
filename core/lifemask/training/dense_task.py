"""Losses of the dense network."""

import json
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lifemask.model.storage import embedded_model
from lifemask.perception.classes import HEATMAPS, Material
from lifemask.perception.framing import HEAD_SIDE
from lifemask.perception.networks import FORMAT_VERSION
from lifemask.training.dense_examples import DenseExamples
from lifemask.training.networks.dense import RESOLUTION, DenseNetwork
from lifemask.training.task import Batch, Task

STAGE_WEIGHTS = 0.3, 0.4, 1.0
HEATMAP_WEIGHT, MATERIAL_WEIGHT = 6.0, 2.0


class DenseTask(Task):
    def __init__(self, work: Path) -> None:
        super().__init__()
        model = embedded_model()
        self.network, self.resolution = DenseNetwork(len(model.dense)), RESOLUTION
        self.example = examples = DenseExamples(work)
        self.outputs = ["points", "spreads", "heatmaps", "materials"]
        self.metadata = {"lifemask_dense": FORMAT_VERSION, "twins": json.dumps(examples.twins.tolist())}
        self._face = torch.from_numpy(np.flatnonzero(model.dense.on(model.regions["face"]) > 0.5))

    def forward(self, pictures: Tensor) -> tuple[Tensor, ...]:
        estimates, cells = self.network(pictures)
        heatmaps, materials = (
            functional.pixel_shuffle(cells, 2).permute(0, 2, 3, 1).split([len(HEATMAPS), len(Material)], 3)
        )
        return estimates[-1, ..., :2], estimates[-1, ..., 2:].exp(), heatmaps.clamp(0, 1), materials.softmax(3)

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
