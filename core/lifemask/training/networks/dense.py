"""The dense network: surface points with their uncertainty (Wood et al. 2022), boundaries, materials and traits.

Points are first guessed from the whole picture. Each then reads the feature maps where it lies, and all move.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from lifemask.perception.classes import HEATMAPS, Material
from lifemask.training.networks.layers import Pointwise, Readout, full, unit
from lifemask.training.networks.mobilenet import MobileNetV3

RESOLUTION = 256
MAP_SIZE = RESOLUTION // 2
WIDE, MIDDLE, FINE = 128, 96, 48  # channels at strides 16, 8 and 4
SUMMARY, HIDDEN, MESSAGE, TRAIT_WIDTH = 256, 96, 4, 512
LOOKS = 64
USUAL = (0.5, 0.5, 0, -4, -4, -4)  # x, y, nearness, and the logarithms of their spreads
USUAL_DEVIATION = 0.01  # of a point from the mean head's, in crops


class _Refinement(nn.Module):
    def __init__(self, count: int, width: int, reach: float) -> None:
        super().__init__()
        self.register_buffer("reach", torch.tensor([reach] * 3 + [0.3] * 3), persistent=False)
        self.look, self.own = nn.Linear(width, HIDDEN), nn.Parameter(0.5 * torch.randn(count, HIDDEN))
        self.think, self.tell = nn.Linear(HIDDEN, HIDDEN), nn.Linear(HIDDEN, MESSAGE)
        self.gather, self.norm = nn.Linear(count * MESSAGE, SUMMARY), nn.LayerNorm(SUMMARY)
        self.together, self.alone = Readout(SUMMARY, len(USUAL) * count), Readout(HIDDEN, len(USUAL))
        self.gates = nn.Parameter(1 + 0.5 * torch.randn(count, HIDDEN))

    def forward(self, maps: Tensor, estimate: Tensor, summary: Tensor) -> tuple[Tensor, Tensor]:
        places = 2 * estimate[:, None, :, :2].detach() - 1
        seen = functional.grid_sample(maps.float(), places, align_corners=False)[:, :, 0].transpose(1, 2)
        hidden = (self.think((self.look(seen) + self.own).relu()) * self.gates).relu()
        summary = self.norm(summary + self.gather(self.tell(hidden).flatten(1)))
        step = self.together(functional.gelu(summary)).unflatten(1, (-1, len(USUAL))) + self.alone(hidden)
        return estimate.detach() + step * self.get_buffer("reach"), summary


class _TraitReader(nn.Module):
    """Turns the points back to face the front, and reads the neutral face from how they then differ from the mean."""

    def __init__(self, mean: Tensor, weights: Tensor, traits: int) -> None:
        super().__init__()
        roots = weights.sqrt()[:, None]
        self.register_buffer("mean", mean := mean - weights @ mean)
        self.register_buffer("affine", torch.linalg.pinv(roots * functional.pad(mean, (0, 1), value=1)) * roots.T)
        self.widen = nn.Linear(mean.numel() + 2 * SUMMARY + 9, TRAIT_WIDTH)
        self.think = nn.Sequential(
            nn.LayerNorm(TRAIT_WIDTH),
            nn.Linear(TRAIT_WIDTH, TRAIT_WIDTH),
            nn.GELU(),
            nn.Linear(TRAIT_WIDTH, TRAIT_WIDTH),
        )
        self.read = Readout(TRAIT_WIDTH, 2 * traits)

    def forward(self, points: Tensor, summaries: Tensor) -> Tensor:
        with torch.autocast(points.device.type, enabled=False):
            right, up, out, origin = (self.get_buffer("affine") @ points).unbind(1)
            scale = (right.square() + up.square()).sum(1, keepdim=True).mul(0.5).add(1e-4).sqrt()
            axes: list[Tensor] = []
            for axis in (right, up, out):
                rest = axis - sum(done * (done * axis).sum(1, keepdim=True) for done in axes)
                axes.append(rest / rest.square().sum(1, keepdim=True).add(1e-6).sqrt())
            rotation = torch.stack(axes, 2)
            frontal = (points - origin[:, None]) @ rotation / scale[:, None]
            deviations = ((frontal - self.get_buffer("mean")) / USUAL_DEVIATION).clamp(-8, 8)
        hidden = self.widen(torch.cat([deviations.flatten(1), 3 * rotation.flatten(1), summaries], 1))
        return self.read(hidden + self.think(hidden)).unflatten(1, (2, -1)) * 0.3


class DenseNetwork(nn.Module):
    def __init__(self, mean: Tensor, weights: Tensor, traits: int) -> None:
        """The (P, 3) `mean` head's points, in crops, with `weights` that sum to 1."""
        super().__init__()
        self.backbone = MobileNetV3("large")
        _, quarter, eighth, _, sixteenth, last = self.backbone.widths
        self.summarise = nn.Sequential(
            unit(last, 48), nn.Flatten(), nn.Linear(48 * (RESOLUTION // 32) ** 2, SUMMARY), nn.LayerNorm(SUMMARY)
        )
        self.guess = Readout(SUMMARY, len(USUAL) * len(mean))
        self.register_buffer("usual", torch.tensor([USUAL, [0.1] * 3 + [0.3] * 3]), persistent=False)
        widths = (last, WIDE, MIDDLE, FINE)
        self.narrow = nn.ModuleList(Pointwise(*pair) for pair in pairwise(widths))
        self.detail = nn.Sequential(nn.Conv2d(3, 24, 8, 4, 2, bias=False), nn.BatchNorm2d(24), nn.ReLU(True))
        self.across = nn.ModuleList(
            Pointwise(*pair) for pair in zip((sixteenth, eighth, quarter + 24), widths[1:], strict=True)
        )
        self.merge = nn.ModuleList(
            nn.Sequential(full(width, width), full(width, width) if width > MIDDLE else unit(width, width))
            for width in widths[1:]
        )
        self.refine = nn.ModuleList([_Refinement(len(mean), MIDDLE, 0.015), _Refinement(len(mean), FINE, 0.005)])
        self.paint = Pointwise(FINE, 4 * (len(HEATMAPS) + len(Material)))
        nn.init.zeros_(self.paint.weight)
        self.recognise = nn.Sequential(unit(last, 384), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(384, LOOKS))
        self.traits = _TraitReader(mean, weights, traits)

    def forward(self, pictures: Tensor) -> tuple[Tensor, ...]:
        """(3, B, P, 6) ever better points; maps, 2x2 pixels to a cell; (B, 2, T) traits and log spreads; and looks."""
        _, quarter, eighth, _, sixteenth, last = self.backbone(pictures)
        # The pixels themselves keep the fine detail that the first stages blur.
        quarter, decoded = torch.cat([quarter, self.detail(self.backbone.stem(pictures))], dim=1), [last]
        for skipped, narrow, across, merge in zip(
            (sixteenth, eighth, quarter), self.narrow, self.across, self.merge, strict=True
        ):
            coarse = narrow(decoded[-1])
            with torch.autocast(pictures.device.type, enabled=False):  # or it widens to single precision
                coarse = functional.interpolate(coarse, scale_factor=2.0)
            decoded.append(merge(coarse + across(skipped)))
        overall = summary = self.summarise(last)
        usual, reach = self.get_buffer("usual")
        estimates = [usual + reach * self.guess(functional.gelu(summary)).unflatten(1, (-1, len(USUAL)))]
        for maps, refine in zip(decoded[2:], self.refine, strict=True):
            estimate, summary = refine(maps, estimates[-1], summary)
            estimates.append(estimate)
        traits = self.traits(estimates[-1][..., :3].detach(), torch.cat([overall, summary], 1))
        return (
            torch.stack(estimates),
            self.paint(decoded[-1]),
            traits,
            functional.normalize(self.recognise(last).float()),
        )
