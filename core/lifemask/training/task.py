"""What the training loop needs to know of a network."""

from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor, nn

from lifemask.training.networks.mobilenet import Backbone

Batch = dict[str, Tensor]
# Draws arrays, `picture` among them, for training or for validation. Workers get a copy, so it holds no network.
Example = Callable[[np.random.Generator, bool], dict[str, Any]]


class Task(nn.Module):
    """A network with its examples and losses. Called on pictures alone, it gives the outputs that are exported."""

    network: nn.Module
    example: Example
    resolution: int
    outputs: list[str]
    metadata: dict[str, str]

    @property
    def backbone(self) -> Backbone:
        return next(layer for layer in self.modules() if isinstance(layer, Backbone))

    def losses(self, result: tuple[Tensor, ...], batch: Batch, progress: float) -> dict[str, Tensor]:
        """`loss`, which is minimised, and figures to plot."""
        raise NotImplementedError
