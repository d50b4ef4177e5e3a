"""The Muon optimiser (Jordan et al. 2024), at AdamW's step size (Liu et al. 2025).

Torch's own always works in bfloat16, which takes seconds a step on a CPU that lacks it.
"""

from typing import Any

import torch
from torch import Tensor

MOMENTUM, WEIGHT_DECAY, ADAMW_STEP = 0.95, 0.03, 0.2
QUINTIC, ROUNDS = (3.4445, -4.7750, 2.0315), 5


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: list[Tensor], rate: float) -> None:
        super().__init__(matrices, {"lr": rate})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for weight in group["params"]:
            if weight.grad is not None:
                if not (state := self.state[weight]):
                    state["momentum_buffer"] = torch.zeros_like(weight)
                ahead = weight.grad.lerp(state["momentum_buffer"].lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
                rate = group["lr"] * ADAMW_STEP * max(weight.shape) ** 0.5
                weight.mul_(1 - group["lr"] * WEIGHT_DECAY).sub_(orthogonalised(ahead), alpha=rate)


def orthogonalised(matrix: Tensor) -> Tensor:
    """With its singular values brought near 1, by Newton-Schulz rounds."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix.bfloat16() if matrix.is_cuda else matrix
    matrix, (first, third, fifth) = matrix / matrix.norm().clamp(1e-7), QUINTIC
    for _ in range(ROUNDS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=third, alpha=fifth), matrix, beta=first)
    return matrix
