"""Backbones. Each returns features at strides 4, 8, 16 and 32, of `widths` channels."""

from typing import cast

import torch
from torch import Tensor, nn

from larynx_nav.training.blocks import SPPF, Conv, LightSRM


def normalise(pictures: Tensor) -> Tensor:
    """BGR bytes (batch, height, width, 3) to a backbone's input, at one mean brightness."""
    pixels = pictures.float().permute(0, 3, 1, 2)
    # The offset keeps a black frame's noise from being stretched into a picture.
    return pixels * (2.3 / (pixels.mean((1, 2, 3), keepdim=True) + 12)) - 2


class Backbone(nn.Module):
    widths: tuple[int, ...]

    def __init__(self, stages: list[nn.Module]) -> None:
        super().__init__()
        self.stages = nn.ModuleList(stages)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        features = [pixels]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[-4:]


class PaperBackbone(Backbone):
    widths = (48, 96, 192, 384)

    def __init__(self) -> None:
        stages: list[nn.Module] = [nn.Sequential(Conv(3, 12, 3, 2), Conv(12, 24, 3))]
        for inputs, outputs in zip((24, *self.widths), self.widths, strict=False):
            pooling = [SPPF(outputs)] if outputs == self.widths[-1] else []
            stages.append(
                nn.Sequential(Conv(inputs, outputs, 3, 2), *pooling, LightSRM(outputs, outputs))
            )
        super().__init__(stages)


class _Float32Conv(nn.Conv2d):
    """oneDNN has no fast bfloat16 gradient for a strided depthwise convolution."""

    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.to(self.weight.dtype)).to(input.dtype)


def _unit(inputs: int, outputs: int, kernel: int, stride: int = 1) -> list[nn.Module]:
    """MobileNetV2's 1x1 or depthwise convolution, with its batch norm."""
    groups = inputs if kernel > 1 and inputs == outputs else 1
    kind = _Float32Conv if groups > 1 and stride > 1 else nn.Conv2d
    convolution = kind(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return [convolution, nn.BatchNorm2d(outputs)]


class InvertedResidual(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, stride: int, wide: int) -> None:
        super().__init__(
            *_unit(inputs, wide, 1),
            nn.ReLU6(inplace=True),
            *_unit(wide, wide, 3, stride),
            nn.ReLU6(inplace=True),
            *_unit(wide, outputs, 1),
        )
        self.has_shortcut = inputs == outputs

    def forward(self, features: Tensor) -> Tensor:
        result = super().forward(features)
        return features + result if self.has_shortcut else result


def _run(inputs: int, outputs: int, count: int, stride: int, expansion: int) -> list[nn.Module]:
    rest = (InvertedResidual(outputs, outputs, 1, outputs * expansion) for _ in range(count - 1))
    return [InvertedResidual(inputs, outputs, stride, inputs * expansion), *rest]


class MobileBackbone(Backbone):
    """MobileNetV2 up to its first stride-32 block, with each block's inner layer thinned."""

    widths = (24, 32, 96, 160)

    def __init__(self, thinned: bool = True) -> None:
        wide, expansion = ((48, 64, 96), 4) if thinned else ((96, 144, 144), 6)
        stem = [*_unit(3, 32, 3, 2), nn.ReLU6(inplace=True)]
        stem += [*_unit(32, 32, 3), nn.ReLU6(inplace=True), *_unit(32, 16, 1)]
        super().__init__(
            [
                nn.Sequential(
                    *stem,
                    InvertedResidual(16, 24, 2, wide[0]),
                    InvertedResidual(24, 24, 1, wide[1]),
                ),
                nn.Sequential(InvertedResidual(24, 32, 2, wide[2]), *_run(32, 32, 2, 1, expansion)),
                nn.Sequential(*_run(32, 64, 4, 2, expansion), *_run(64, 96, 3, 1, expansion)),
                nn.Sequential(*_run(96, 160, 1, 2, expansion)),
            ]
        )

    def freeze_stem(self) -> None:
        """The half-resolution layers are plain edge filters, and cost the most to train."""
        first = cast(nn.Sequential, self.stages[0])
        first[:-2].requires_grad_(False)
        for layer in list(first[-2].children())[:6]:
            layer.requires_grad_(False)
