"""GlottisNet's building blocks."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


class Conv(nn.Sequential):
    """Convolution, batch norm and ReLU, which export folds into one operator."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1, dilation: int = 1
    ) -> None:
        padding = dilation * (kernel // 2)
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
        )


class Separable(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, kernel: int = 3) -> None:
        super().__init__(
            nn.Conv2d(inputs, inputs, kernel, padding=kernel // 2, groups=inputs, bias=False),
            Conv(inputs, outputs),
        )


class ChannelAttention(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Conv2d(channels, channels, 1), nn.Hardsigmoid()
        )

    def forward(self, features: Tensor) -> Tensor:
        return features * self.gate(features)


class LightSRM(nn.Module):
    """Dilations 1, 2 and 5 see 17 px without gaps; the 5x5 side path keeps local detail."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        hidden = outputs // 2
        self.main = nn.Sequential(
            Conv(inputs, hidden, 3),
            Conv(hidden, hidden, 3, dilation=2),
            Conv(hidden, hidden, 3, dilation=5),
        )
        self.side = Separable(inputs, hidden, 5)
        self.fuse = nn.Sequential(ChannelAttention(outputs), Conv(outputs, outputs))

    def forward(self, features: Tensor) -> Tensor:
        return self.fuse(torch.cat([self.main(features), self.side(features)], 1))


class SPPF(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.reduce = Conv(channels, channels // 2)
        self.pool = nn.MaxPool2d(5, 1, 2)
        self.fuse = Conv(channels * 2, channels)

    def forward(self, features: Tensor) -> Tensor:
        pooled = [self.reduce(features)]
        for _ in range(3):
            pooled.append(self.pool(pooled[-1]))
        return self.fuse(torch.cat(pooled, 1))
