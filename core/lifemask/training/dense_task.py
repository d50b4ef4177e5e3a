"""Losses of the dense network."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lifemask.model.storage import embedded_model
from lifemask.model.symmetry import twins
from lifemask.perception.classes import HEATMAPS, MIRRORED_HEATMAPS, Material
from lifemask.perception.framing import HEAD_SIDE
from lifemask.perception.landmark_sets import BROWS, INNER_FEATURES, among_features
from lifemask.perception.networks import FORMAT_VERSIONS
from lifemask.training.data.population import Population
from lifemask.training.data.sample import NOBODY
from lifemask.training.dense_examples import PEOPLE, DenseExamples
from lifemask.training.networks.dense import LOOKS, MAP_SIZE, RESOLUTION, DenseNetwork
from lifemask.training.task import Batch, Task
from lifemask.training.traits import find_traits, point_weights, trait_moves

STAGE_WEIGHTS = 0.3, 0.4, 1.0
# How much a photo's labels count. They are only a fit, and say nothing of its depth or traits.
FITTED_FEATURE, FITTED_SURFACE, FITTED_BOUNDARY = 0.4, 0.06, 0.2
HEATMAP_WEIGHT, MATERIAL_WEIGHT, TILT_WEIGHT, TRAIT_WEIGHT, SLIDE_WEIGHT = 20.0, 2.0, 10.0, 1.5, 0.25
LOOKS_WEIGHT, LOOKS_SHARPNESS = 0.15, 14.0
MAX_ROLL = 5  # map pixels


class DenseTask(Task):
    unexported = ("people",)

    def __init__(self, work: Path, render: bool = False) -> None:
        super().__init__()
        model, population = embedded_model(), Population.load(work)
        self.example = DenseExamples(work, render)
        (gauges, usual), opposite, shares = (
            find_traits(model, population),
            twins(model, model.dense),
            point_weights(model),
        )
        # Saved with the weights, so that a run that goes on from them keeps the traits' meaning.
        self.register_buffer("trait_gauges", torch.tensor(gauges).float())
        self.register_buffer("trait_usual", torch.tensor(usual).float())
        self.register_load_state_dict_post_hook(_follow_gauges)
        _follow_gauges(self)
        fitted = np.full(len(model.dense), FITTED_SURFACE, np.float32)
        fitted[among_features(np.setdiff1d(INNER_FEATURES, BROWS))] = FITTED_FEATURE
        constants = {"fitted": fitted, "twins": opposite, "mirrored": np.array(MIRRORED_HEATMAPS)}
        constants["shares"] = (shares / shares.sum()).astype(np.float32)
        for name, values in constants.items():
            self.register_buffer(name, torch.from_numpy(values), persistent=False)
        mean = torch.tensor(model.dense.on(model.mean) / HEAD_SIDE, dtype=torch.float32)
        self.network = DenseNetwork(mean, self.get_buffer("shares"), len(usual))
        self.people = torch.nn.Parameter(0.02 * torch.randn(PEOPLE, LOOKS))
        self.resolution = RESOLUTION
        self.outputs = ["points", "spreads", "heatmaps", "materials", "traits", "trait_spreads", "looks", "trait_axes"]
        self.metadata = {"lifemask_dense": FORMAT_VERSIONS["dense"][-1], "twins": json.dumps(opposite.tolist())}

    def forward(self, pictures: Tensor) -> tuple[Tensor, ...]:
        estimates, cells, traits, looks = self.network(pictures)
        heatmaps, materials = functional.pixel_shuffle(cells, 2).split([len(HEATMAPS), len(Material)], 1)
        return (
            estimates[-1, ..., :3],
            estimates[-1, ..., 3:].exp(),
            heatmaps.clamp(0, 1).permute(0, 2, 3, 1),
            materials.softmax(1).permute(0, 2, 3, 1),
            traits[:, 0] + self.get_buffer("trait_usual"),
            traits[:, 1].exp(),
            looks,
            self.get_buffer("trait_gauges")[None],
        )

    def vary(self, batch: Batch, rng: np.random.Generator) -> Batch:
        picture, heatmaps, materials = batch["picture"], batch["heatmaps"], batch["materials"]
        x, y, nearness = batch["points"].unbind(2)
        if rng.random() < 0.5:
            picture, materials = picture.flip(2), materials.flip(2)
            heatmaps = heatmaps[:, self.get_buffer("mirrored")].flip(3)
            x, y, nearness = (values[:, self.get_buffer("twins")] for values in (1 - x, y, nearness))
        down, right = rng.integers(-MAX_ROLL, MAX_ROLL + 1, 2).tolist()
        chance = torch.Generator(picture.device).manual_seed(int(rng.integers(2**31)))
        tints = torch.randn(len(picture), 1, 1, 5, generator=chance, device=picture.device)
        levels = (picture.roll((2 * down, 2 * right), (1, 2)) / 255) ** (0.1 * tints[..., :1]).exp()
        levels *= 255 * (0.08 * tints[..., 1:2] + 0.04 * tints[..., 2:]).exp()
        levels += rng.uniform(0, 2) * torch.randn(levels.shape, generator=chance, device=picture.device)
        return batch | {
            "picture": levels.clamp_(0, 255).byte(),
            "points": torch.stack([x + right / MAP_SIZE, y + down / MAP_SIZE, nearness], 2),
            "heatmaps": heatmaps.roll((down, right), (2, 3)),
            "materials": materials.roll((down, right), (1, 2)),
        }

    def losses(self, result: tuple[Tensor, ...], batch: Batch, progress: float) -> dict[str, Tensor]:
        estimates, cells, traits, looks = result
        exact, shares = batch["exact"], self.get_buffer("shares")

        def mean_of(values: Tensor, chosen: Tensor = exact[:, 0]) -> Tensor:
            return values @ chosen / chosen.sum().clamp(1)

        misses, log_spreads = estimates[..., :3] - batch["points"], estimates[..., 3:].clamp(-7.5, 0)
        # A slight error in the head's turn would drown the relief, so the two are judged apart.
        tilt = _plane(misses[..., 2], batch["points"], shares)
        misses = torch.cat([misses[..., :2], (misses[..., 2] - tilt)[..., None]], 3).abs()
        surprise = misses * (-log_spreads).exp() + log_spreads  # Laplace's distribution along each axis
        weights = (self.get_buffer("fitted") * batch["faith"]).maximum(exact)
        each = (surprise[..., :2].sum(3) + TILT_WEIGHT * tilt.abs()) * weights + surprise[..., 2] * exact
        stages = each.mean((1, 2))
        points = sum(weight * stage for weight, stage in zip(STAGE_WEIGHTS, stages, strict=True))

        heatmaps, logits = functional.pixel_shuffle(cells, 2).float().split([len(HEATMAPS), len(Material)], 1)
        boundaries = (heatmaps - batch["heatmaps"] / 255).square().sum(1).mean((1, 2))
        boundaries = (boundaries * exact[:, 0].clamp(FITTED_BOUNDARY)).mean()
        allowed = torch.stack([(batch["materials"] >> material) & 1 for material in Material], 1)
        materials = -((logits.softmax(1) * allowed).sum(1) + 1e-4).log().mean()

        true = batch["identity"] @ self.get_buffer("trait_of_identity").T - self.get_buffer("trait_usual")
        wrong, doubts = traits[:, 0] - true, traits[:, 1].clamp(-4, 1)
        gaps = torch.tensordot(wrong, self.get_buffer("trait_moves"), 1)
        off_surface, slide = gaps[..., 3].abs() @ shares, (gaps[..., :3].square().sum(2) + 1e-4).sqrt() @ shares
        shape = (
            off_surface + SLIDE_WEIGHT * slide + 0.2 * ((wrong.detach() * (-doubts).exp()) ** 2 / 2 + doubts).mean(1)
        )

        guesses = LOOKS_SHARPNESS * looks @ functional.normalize(self.people).T
        who = functional.cross_entropy(guesses, batch["person"], ignore_index=NOBODY, reduction="none").mean()
        maps = HEATMAP_WEIGHT * boundaries + MATERIAL_WEIGHT * materials

        millimetres = 1000 * HEAD_SIDE * misses[-1].detach()
        across = millimetres[..., :2].norm(dim=2) @ shares
        return {
            "loss": points + maps + TRAIT_WEIGHT * mean_of(shape) + LOOKS_WEIGHT * who,
            "rendered mm": mean_of(across),
            "photo mm": mean_of(across, 1 - exact[:, 0]),
            "relief mm": mean_of(millimetres[..., 2] @ shares),
            "traits mm": mean_of(off_surface),
            "looks": who,
            "boundaries": boundaries,
            "materials": materials,
        }


def _follow_gauges(task: DenseTask, *_: Any) -> None:
    model, gauges = embedded_model(), task.get_buffer("trait_gauges").cpu().numpy()
    derived = {
        "trait_of_identity": np.tensordot(gauges, model.dense.on(model.identity), 2),
        "trait_moves": trait_moves(model, gauges),
    }
    for name, values in derived.items():
        task.register_buffer(name, torch.tensor(values).float(), persistent=False)


def _plane(values: Tensor, points: Tensor, shares: Tensor) -> Tensor:
    """The part of (..., B, P) values that a plane over the (B, P, 3) points' x and y explains."""
    axes: list[Tensor] = []
    for axis in (torch.ones_like(points[..., 0]), points[..., 0], points[..., 1]):
        rest = axis - sum(done * ((done * axis) @ shares)[:, None] for done in axes)
        axes.append(rest / (rest.square() @ shares).sqrt()[:, None])
    return torch.stack([axis * ((axis * values) @ shares)[..., None] for axis in axes]).sum(0)
