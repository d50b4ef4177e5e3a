"""Losses of the regressor (Deng et al. 2022, eq. 8-15)."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lifemask.perception.framing import Y_UP
from lifemask.perception.networks import FORMAT_VERSION
from lifemask.training.data.regression import Source
from lifemask.training.networks.regressor import SIZES, Regressor
from lifemask.training.regressor_examples import RegressorExamples
from lifemask.training.space import MARKS, POSE
from lifemask.training.task import Batch, Task

# The losses before and after the switch.
SCHEDULES = {
    "fwpdc": (("fwpdc",), ("fwpdc",)),
    "L1": (("fwpdc", "landmarks"), ("fwpdc", "landmarks")),
    "L2": (("fwpdc", "vdc", "landmarks"), ("fwpdc", "vdc", "landmarks")),
    "L3": (("fwpdc", "landmarks"), ("vdc", "landmarks")),
}
SWITCH = 0.5  # of the training
WHITENING_EXAMPLES = 300


class RegressorTask(Task):
    mean: Tensor
    basis: Tensor
    centre: Tensor
    spread: Tensor

    def __init__(self, source: Source, size: str, graph: bool, schedule: str) -> None:
        super().__init__()
        self._space, self._schedule = source.space, SCHEDULES[schedule]
        self.network, self.resolution = Regressor(size, graph), SIZES[size].resolution
        self.example = examples = RegressorExamples(source, self.resolution)
        self.outputs = ["marks", "presence", "parameters", *self._space.meanings]
        self.metadata = {"lifemask_regressor": FORMAT_VERSION, "model": self._space.name}
        rng = np.random.default_rng(0)
        usual = np.array([examples(rng, False, faces_only=True)["parameters"] for _ in range(WHITENING_EXAMPLES)])
        constants = {
            "mean": self._space.mean,
            "basis": self._space.basis,
            "centre": usual.mean(axis=0),
            "spread": usual.std(axis=0) + 1e-4,
        }
        for name, values in (constants | {f"to_{name}": rows for name, rows in self._space.meanings.items()}).items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))

    def forward(self, pictures: Tensor) -> tuple[Tensor, ...]:
        """Landmarks as x and y from 0 to 1, and nearness; presence; the parameters; and what they mean to the model."""
        whitened, presence = self.network(pictures)
        parameters = self.centre + self.spread * whitened
        marks = self.posed(parameters, MARKS) * parameters.new_tensor(Y_UP) + parameters.new_tensor([0.5, 0.5, 0])
        return (
            marks,
            presence,
            parameters,
            *(parameters[:, POSE:] @ getattr(self, f"to_{name}") for name in self._space.meanings),
        )

    def shaped(self, parameters: Tensor, count: int | None = None) -> Tensor:
        return self.mean[:count] + (parameters[:, POSE:] @ self.basis[:count].flatten(0, 1).T).unflatten(1, (-1, 3))

    def posed(self, parameters: Tensor, count: int | None = None) -> Tensor:
        """(B, P, 3) points in the crop (eq. 11)."""
        pose = parameters[:, :POSE].unflatten(1, (3, 4))
        turned, scale = (
            self.shaped(parameters, count) @ pose[..., :3].transpose(1, 2),
            pose[:, :1, :3].norm(dim=2, keepdim=True),
        )
        closeness = 1 / (1 - self._space.nearness * turned[..., 2:] / scale).clamp(0.5)
        return torch.cat([turned[..., :2] * closeness + pose[:, None, :2, 3], turned[..., 2:]], dim=2)

    def losses(self, result: tuple[Tensor, ...], batch: Batch, progress: float) -> dict[str, Tensor]:
        whitened, presence = result
        found, true = self.centre + self.spread * whitened, batch["parameters"]
        points = self.posed(found)
        each = {
            "fwpdc": (self._importance(found.detach(), true) * ((found - true) / self.spread).square()).mean(1),
            "vdc": (points - self.posed(true)).square().sum(2).mean(1),
            "landmarks": (points[:, :MARKS, :2] - batch["marks"]).norm(dim=2).mean(1),
        }
        each["NME %"] = 100 * each["landmarks"] / (batch["marks"].amax(1) - batch["marks"].amin(1)).prod(1).sqrt()
        means = {name: values @ batch["present"] / batch["present"].sum().clamp(1) for name, values in each.items()}
        means["presence"] = functional.binary_cross_entropy_with_logits(presence, batch["present"])
        # The paper weighs each loss up to the others' magnitude; here each is brought to 1.
        chosen = [means[name] / means[name].detach().clamp(1e-12) for name in self._schedule[progress >= SWITCH]]
        return {"loss": torch.stack(chosen).mean() + means["presence"]} | means

    def _importance(self, found: Tensor, true: Tensor) -> Tensor:
        """How far each parameter's error alone would move the vertices, relative to the worst (eq. 9)."""
        columns = functional.pad(self.shaped(true), (0, 1), value=1).norm(dim=1)
        scale = true[:, :3].norm(dim=1, keepdim=True)
        reach = torch.cat([columns.repeat(1, 3), scale * self.basis.flatten(0, 1).norm(dim=0)], dim=1)
        moves = reach * (found - true).abs()
        moves[:, POSE - 1] = 0  # no picture shows the shift in depth
        return moves / moves.amax(1, keepdim=True).clamp(1e-12)
