"""What the training loop needs to know of a network."""

from typing import Any

import numpy as np
from torch import Tensor, nn

from lifemask.training.networks.mobilenet import Backbone

Batch = dict[str, Tensor]


class Task(nn.Module):
    """A network with its examples and losses. Called on pictures alone, it gives the outputs that are exported."""

    network: nn.Module
    resolution: int
    outputs: list[str]
    metadata: dict[str, str]

    @property
    def backbone(self) -> Backbone:
        return next(layer for layer in self.modules() if isinstance(layer, Backbone))

    def example(self, rng: np.random.Generator, validation: bool) -> dict[str, Any]:
        """Arrays, `picture` among them."""
        raise NotImplementedError

    def losses(self, result: tuple[Tensor, ...], batch: Batch, progress: float) -> dict[str, Tensor]:
        """`loss`, which is minimised, and figures to plot."""
        raise NotImplementedError
