"""The dense network: surface points with their uncertainty (Wood et al. 2022), boundaries and materials.

Points are first guessed from the whole picture. Each then reads the feature maps where it lies, and all move.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from lifemask.perception.classes import HEATMAPS, Material
from lifemask.training.networks.layers import Pointwise, Readout, separable, unit
from lifemask.training.networks.mobilenet import MobileNetV3

RESOLUTION = 192
MAP_SIZE = RESOLUTION // 2
WIDE, MIDDLE, FINE = 96, 64, 32  # channels at strides 16, 8 and 4
SUMMARY, HIDDEN, MESSAGE = 256, 64, 4
USUAL_LOG_SPREAD = -4.0


class _Refinement(nn.Module):
    def __init__(self, count: int, width: int, reach: float) -> None:
        super().__init__()
        self.reach = reach
        self.look, self.own = nn.Linear(width, HIDDEN), nn.Parameter(0.5 * torch.randn(count, HIDDEN))
        self.think, self.tell = nn.Linear(HIDDEN, HIDDEN), nn.Linear(HIDDEN, MESSAGE)
        self.gather, self.norm = nn.Linear(count * MESSAGE, SUMMARY), nn.LayerNorm(SUMMARY)
        self.together, self.alone = Readout(SUMMARY, 4 * count), Readout(HIDDEN, 4)
        self.gates = nn.Parameter(1 + 0.5 * torch.randn(count, HIDDEN))

    def forward(self, maps: Tensor, estimate: Tensor, summary: Tensor) -> tuple[Tensor, Tensor]:
        places = 2 * estimate[:, None, :, :2].detach() - 1
        seen = functional.grid_sample(maps.float(), places, align_corners=False)[:, :, 0].transpose(1, 2)
        hidden = (self.think((self.look(seen) + self.own).relu()) * self.gates).relu()
        summary = self.norm(summary + self.gather(self.tell(hidden).flatten(1)))
        step = self.together(functional.gelu(summary)).unflatten(1, (-1, 4)) + self.alone(hidden)
        return estimate.detach() + step * step.new_tensor([self.reach, self.reach, 0.3, 0.3]), summary


class DenseNetwork(nn.Module):
    def __init__(self, count: int) -> None:
        super().__init__()
        self.backbone = MobileNetV3("large")
        _, quarter, eighth, _, sixteenth, last = self.backbone.widths
        self.summarise = nn.Sequential(
            unit(last, 48), nn.Flatten(), nn.Linear(48 * (RESOLUTION // 32) ** 2, SUMMARY), nn.LayerNorm(SUMMARY)
        )
        self.guess = Readout(SUMMARY, 4 * count)
        widths = (last, WIDE, MIDDLE, FINE)
        self.narrow = nn.ModuleList(Pointwise(*pair) for pair in pairwise(widths))
        self.across = nn.ModuleList(
            Pointwise(*pair) for pair in zip((sixteenth, eighth, quarter + 16), widths[1:], strict=True)
        )
        self.merge = nn.ModuleList(separable(width, width) for width in widths[1:])
        self.refine = nn.ModuleList([_Refinement(count, MIDDLE, 0.02), _Refinement(count, FINE, 0.01)])
        self.paint = Pointwise(FINE, 4 * (len(HEATMAPS) + len(Material)))
        nn.init.zeros_(self.paint.weight)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """(3, B, P, 4) ever better x and y (0..1) with their log spreads; and the maps, 2x2 pixels to a cell."""
        _, quarter, eighth, _, sixteenth, last = self.backbone(pictures)
        # The green pixels themselves keep the fine detail that the first stages blur.
        pixels = functional.pixel_unshuffle(pictures[:, None, :, :, 1].float() / 64 - 2, 4).to(quarter.dtype)
        quarter, decoded = torch.cat([quarter, pixels.contiguous(memory_format=torch.channels_last)], dim=1), [last]
        for skipped, narrow, across, merge in zip(
            (sixteenth, eighth, quarter), self.narrow, self.across, self.merge, strict=True
        ):
            decoded.append(merge(functional.interpolate(narrow(decoded[-1]), scale_factor=2.0) + across(skipped)))
        summary = self.summarise(last)
        guess = self.guess(functional.gelu(summary)).unflatten(1, (-1, 4))
        estimates = [
            guess * guess.new_tensor([0.1, 0.1, 0.3, 0.3])
            + guess.new_tensor([0.5, 0.5, USUAL_LOG_SPREAD, USUAL_LOG_SPREAD])
        ]
        for maps, refine in zip(decoded[2:], self.refine, strict=True):
            estimate, summary = refine(maps, estimates[-1], summary)
            estimates.append(estimate)
        return torch.stack(estimates), self.paint(decoded[-1])
