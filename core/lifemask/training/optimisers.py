"""The optimisers, and their rate over the course of training."""

import torch
from torch import nn
from torch.optim import Optimizer

from lifemask.training.muon import Muon
from lifemask.training.networks.layers import Readout

WARM_UP, DECAY = 0.015, 0.55  # shares of the training
# The paper's SGD; AdamW; and Muon for the matrices with AdamW for the rest, which learns most from few steps.
RATES = {"sgd": 0.01, "adamw": 1.5e-3, "muon": 3e-3}


def make_optimisers(network: nn.Module, kind: str) -> list[Optimizer]:
    trained = [values for values in network.parameters() if values.requires_grad]
    if kind == "sgd":
        return [torch.optim.SGD(trained, RATES[kind], momentum=0.9, weight_decay=5e-4)]
    hidden = [
        layer.weight for layer in network.modules() if isinstance(layer, nn.Linear) and not isinstance(layer, Readout)
    ]
    matrices = {
        id(weight): weight for weight in hidden if kind == "muon" and weight.requires_grad and min(weight.shape) >= 16
    }
    rest = [values for values in trained if id(values) not in matrices]
    optimisers: list[Optimizer] = [torch.optim.AdamW(rest, RATES["adamw"], (0.9, 0.98), weight_decay=0.01, fused=True)]
    if matrices:
        optimisers.append(Muon(list(matrices.values()), RATES[kind]))
    return optimisers


def set_rate(optimisers: list[Optimizer], progress: float, peak: float) -> None:
    share = peak * min(0.02 + progress / WARM_UP, 1, 0.005 + (1 - progress) / DECAY)
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"] = share * group.setdefault("initial_lr", group["lr"])
