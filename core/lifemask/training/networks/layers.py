"""Layers that the networks share."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.grad import conv2d_weight

IMAGENET_MEAN, IMAGENET_SPREAD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)


class Pointwise(nn.Linear):
    """A 1x1 convolution whose weight is a plain matrix, as the Muon optimiser needs."""

    def forward(self, maps: Tensor) -> Tensor:
        return functional.conv2d(maps, self.weight[:, :, None, None], self.bias)


class _StridedDepthwise(torch.autograd.Function):
    """On a CPU, torch's own gradient for the input takes twenty times as long as this plain convolution."""

    @staticmethod
    def forward(context: Any, maps: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(maps, weight)
        return functional.conv2d(maps, weight, None, 2, weight.shape[-1] // 2, groups=len(weight))

    @staticmethod
    def backward(context: Any, pull: Tensor) -> tuple[Tensor, Tensor | None]:
        maps, weight = context.saved_tensors
        spread, padding, groups = torch.zeros_like(maps), weight.shape[-1] // 2, len(weight)
        spread[:, :, ::2, ::2] = pull
        by_maps = functional.conv2d(spread, weight.flip(2, 3), None, 1, padding, groups=groups)
        wanted = context.needs_input_grad[1]
        return by_maps, conv2d_weight(maps, weight.shape, pull, 2, padding, groups=groups) if wanted else None


class Halving(nn.Conv2d):
    def forward(self, maps: Tensor) -> Tensor:
        if self.training and maps.is_cpu:
            return _StridedDepthwise.apply(maps, self.weight.to(maps.dtype))
        return super().forward(maps)


class Normalise(nn.Module):
    """(B, H, W, 3) bytes -> (B, 3, H, W), channels last in memory."""

    def forward(self, pictures: Tensor) -> Tensor:
        planes = pictures.permute(0, 3, 1, 2).float()  # onnxruntime is slow along a last axis of three
        mean, spread = planes.new_tensor([IMAGENET_MEAN, IMAGENET_SPREAD])[..., None, None]
        return (planes - mean) / spread


def convolution(inputs: int, outputs: int, size: int = 1, stride: int = 1, groups: int = 1) -> nn.Module:
    if size == 1:
        return Pointwise(inputs, outputs, bias=False)
    return (Halving if stride == 2 and groups > 1 else nn.Conv2d)(
        inputs, outputs, size, stride, size // 2, groups=groups, bias=False
    )


def unit(inputs: int, outputs: int, size: int = 1, stride: int = 1, groups: int = 1) -> nn.Sequential:
    return nn.Sequential(convolution(inputs, outputs, size, stride, groups), nn.BatchNorm2d(outputs), nn.ReLU(True))


def separable(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(unit(inputs, inputs, 3, stride, inputs), unit(inputs, outputs))


class Readout(nn.Linear):
    """A last layer: it starts at zero and works in full precision."""

    def reset_parameters(self) -> None:
        for values in self.parameters():
            nn.init.zeros_(values)

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return super().forward(features.float())
