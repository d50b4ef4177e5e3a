"""Deng et al.'s regressor: MobileNet, attention masks and graph convolutions, and a plain branch for pose."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from lifemask.training.networks.layers import Pointwise, Readout
from lifemask.training.networks.mobilenet import MobileNetV1, MobileNetV3
from lifemask.training.space import EXPRESSION, POSE, SHAPE

NODES = SHAPE + EXPRESSION
SLOPE = 0.2


@dataclass(frozen=True)
class Size:
    resolution: int
    features: int  # of each graph node


SIZES = {"paper": Size(120, 1024), "small": Size(128, 96), "large": Size(128, 128)}


class GraphHead(nn.Module):
    """One node for each shape and expression parameter."""

    def __init__(self, inputs: int, features: int) -> None:
        super().__init__()
        self.masks, self.transform = Pointwise(inputs, NODES), Pointwise(inputs, features)
        self.static_adjacency = nn.Parameter(torch.eye(NODES) + 0.02 * torch.randn(NODES, NODES))
        self.static_weights, self.dynamic_weights = nn.Linear(features, features), nn.Linear(features, features)
        self.overall, self.adjacency = nn.Linear(features, features), nn.Linear(2 * features, NODES)
        self.readout = nn.Parameter(torch.zeros(NODES, features))

    def forward(self, maps: Tensor) -> Tensor:
        masks, values = self.masks(maps).sigmoid().flatten(2), self.transform(maps).flatten(2)
        nodes = masks @ values.transpose(1, 2) / masks.shape[2] ** 0.5  # eq. 3
        nodes = leaky_relu(self.static_weights(self.static_adjacency @ nodes), SLOPE)  # eq. 5
        overall = leaky_relu(self.overall(nodes.mean(dim=1, keepdim=True)), SLOPE).expand_as(nodes)
        adjacency = self.adjacency(torch.cat([nodes, overall], dim=2)).sigmoid()  # eq. 7
        # Eq. 6, with self-loops (Kipf and Welling 2017): without them, all nodes start out as the same average.
        nodes = leaky_relu(self.dynamic_weights(nodes + adjacency @ nodes / NODES**0.5), SLOPE)
        return (nodes.float() * self.readout).sum(dim=2)


class Regressor(nn.Module):
    def __init__(self, size: str, graph: bool) -> None:
        super().__init__()
        self.backbone = MobileNetV1() if size == "paper" else MobileNetV3(size)
        width, cells = self.backbone.widths[-1], (SIZES[size].resolution // 32) ** 2
        if size == "paper":
            self.summarise = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())
        else:  # an average would forget where the face is
            self.summarise = nn.Sequential(nn.Flatten(), nn.Linear(width * cells, 256), nn.LayerNorm(256), nn.ReLU())
        summary = width if size == "paper" else 256
        self.graph = GraphHead(width, SIZES[size].features) if graph else None
        self.pose, self.presence = Readout(summary, POSE + NODES * (not graph)), Readout(summary, 1)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """(B, 62) whitened parameters, and (B,) log odds that the crop frames an upright face."""
        maps = self.backbone(pictures)[-1]
        summary = self.summarise(maps)
        parameters = self.pose(summary)
        if self.graph:
            parameters = torch.cat([parameters, self.graph(maps)], dim=1)
        return parameters, self.presence(summary)[:, 0]
