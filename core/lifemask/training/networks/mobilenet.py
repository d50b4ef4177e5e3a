"""MobileNet-V1 (Howard et al. 2017) and V3 (Howard et al. 2019). V3's weights carry the names of timm's files."""

from itertools import pairwise

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from lifemask.training.networks.layers import Normalise, Pointwise, convolution, separable, unit

# Stages of blocks: kernel, stride, hidden width, output width, width of the squeeze, and whether it uses hard swish.
LARGE = [
    [(3, 1, 16, 16, 0, 0)],
    [(3, 2, 64, 24, 0, 0), (3, 1, 72, 24, 0, 0)],
    [(5, 2, 72, 40, 24, 0), (5, 1, 120, 40, 32, 0), (5, 1, 120, 40, 32, 0)],
    [(3, 2, 240, 80, 0, 1), (3, 1, 200, 80, 0, 1), (3, 1, 184, 80, 0, 1), (3, 1, 184, 80, 0, 1)],
    [(3, 1, 480, 112, 120, 1), (3, 1, 672, 112, 168, 1)],
    [(5, 2, 672, 160, 168, 1), (5, 1, 960, 160, 240, 1)],
]
SMALL = [
    [(3, 2, 16, 16, 8, 0)],
    [(3, 2, 72, 24, 0, 0), (3, 1, 88, 24, 0, 0)],
    [(5, 2, 96, 40, 24, 1), (5, 1, 240, 40, 64, 1), (5, 1, 240, 40, 64, 1)],
    [(5, 1, 120, 48, 32, 1), (5, 1, 144, 48, 40, 1)],
    [(5, 2, 288, 96, 72, 1), (5, 1, 576, 96, 144, 1), (5, 1, 576, 96, 144, 1)],
]
V3 = {
    "large": (LARGE, 2, "timm/mobilenetv3_large_100.ra_in1k"),
    "small": (SMALL, 1, "timm/mobilenetv3_small_100.lamb_in1k"),
}
V1_WIDTHS = (32, 64, 128, 128, 256, 256, *[512] * 6, 1024, 1024)


class _Squeeze(nn.Module):
    def __init__(self, width: int, narrow: int) -> None:
        super().__init__()
        self.conv_reduce, self.conv_expand = Pointwise(width, narrow), Pointwise(narrow, width)

    def forward(self, maps: Tensor) -> Tensor:
        means = nn.functional.adaptive_avg_pool2d(maps, 1)
        return maps * nn.functional.hardsigmoid(self.conv_expand(self.conv_reduce(means).relu()))


class _Block(nn.Module):
    def __init__(
        self, inputs: int, kernel: int, stride: int, hidden: int, outputs: int, squeeze: int, swish: int
    ) -> None:
        super().__init__()
        self.residual = stride == 1 and inputs == outputs
        widen, narrow = convolution(inputs, hidden), convolution(hidden, outputs)
        steps = [
            ("conv_pw", widen),
            ("conv_dw", convolution(hidden, hidden, kernel, stride, hidden)),
            ("conv_pwl", narrow),
        ]
        for number, (name, layer) in enumerate(steps if hidden != inputs else [steps[1], ("conv_pw", narrow)], 1):
            self.add_module(name, layer)
            self.add_module(f"bn{number}", nn.BatchNorm2d(outputs if layer is narrow else hidden))
            if layer is not narrow:
                self.add_module(f"act{number}", nn.Hardswish() if swish else nn.ReLU(True))
            if name == "conv_dw" and squeeze:
                self.se = _Squeeze(hidden, squeeze)

    def forward(self, maps: Tensor) -> Tensor:
        result = maps
        for layer in self.children():
            result = layer(result)
        return maps + result if self.residual else result


class Backbone(nn.Module):
    """Pictures -> the feature maps after each stage."""

    widths: list[int]

    def load_pretrained(self) -> None:
        """Takes ImageNet weights, where there are any to be had."""

    def economise(self) -> None:
        """Holds those pretrained weights fixed whose gradients cost a CPU most."""


class MobileNetV3(Backbone):
    def __init__(self, size: str) -> None:
        super().__init__()
        stages, self._early_stages, self._repository = V3[size]
        self._held: list[nn.Module] = []
        self.stem = nn.Sequential(Normalise())
        self.conv_stem, self.bn1, self.blocks = convolution(3, 16, 3, 2), nn.BatchNorm2d(16), nn.ModuleList()
        self.widths, width = [stage[-1][3] for stage in stages], 16
        for stage in stages:
            inputs = [width, *(block[3] for block in stage)]
            self.blocks.append(nn.Sequential(*(_Block(one, *block) for one, block in zip(inputs, stage, strict=False))))
            width = inputs[-1]

    def load_pretrained(self) -> None:
        stored = load_file(hf_hub_download(self._repository, "model.safetensors"))
        self.load_state_dict({name: stored[name].reshape(own.shape) for name, own in self.state_dict().items()})

    def economise(self) -> None:
        self._held = [self.conv_stem, self.bn1, *self.blocks[: self._early_stages]]
        wide = [layer for layer in self.modules() if isinstance(layer, nn.Conv2d) and layer.kernel_size == (5, 5)]
        for layer in self._held + wide:
            layer.requires_grad_(False)
        self.train(self.training)

    def train(self, mode: bool = True) -> "MobileNetV3":
        super().train(mode)
        for layer in self._held:
            layer.eval()
        return self

    def forward(self, pictures: Tensor) -> list[Tensor]:
        maps = [nn.functional.hardswish(self.bn1(self.conv_stem(self.stem(pictures))))]
        for stage in self.blocks:
            maps.append(stage(maps[-1]))
        return maps[1:]


class MobileNetV1(Backbone):
    def __init__(self) -> None:
        super().__init__()
        blocks = (separable(one, other, 2 if other > max(one, 64) else 1) for one, other in pairwise(V1_WIDTHS))
        self.layers, self.widths = nn.Sequential(Normalise(), unit(3, V1_WIDTHS[0], 3, 2), *blocks), [V1_WIDTHS[-1]]

    def forward(self, pictures: Tensor) -> list[Tensor]:
        return [self.layers(pictures)]
