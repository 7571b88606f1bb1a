"""GlottisNet: a backbone, the SRFPN, and 1x1 heads for class, box and mask."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from larynx_nav.training.backbones import Backbone, MobileBackbone, PaperBackbone, normalise
from larynx_nav.training.blocks import Conv, LightSRM, Separable, doubled

STRIDES = (8, 16, 32)
MASK_STRIDE = 2


@dataclass(frozen=True)
class Size:
    """One member of the network family."""

    backbone: Callable[[], Backbone]
    input_px: int
    neck_widths: tuple[int, int, int]
    head_width: int
    mask_width: int


SIZES = {
    "default": Size(MobileBackbone, 192, (32, 64, 64), 32, 32),
    "paper": Size(PaperBackbone, 416, (96, 96, 128), 96, 48),
}


class Prediction(NamedTuple):
    logits: Tensor  # batch, class, anchor
    boxes_px: Tensor  # batch, anchor, (x0, y0, x1, y1)
    mask_logits: Tensor  # batch, class, height, width, at MASK_STRIDE


class SRFPN(nn.Module):
    """Top-down, then bottom-up, with a LightSRM after each merge."""

    def __init__(self, inputs: tuple[int, ...], widths: tuple[int, ...], outputs: int) -> None:
        super().__init__()
        fine, middle, coarse = widths
        self.lateral = nn.ModuleList(Conv(i, w) for i, w in zip(inputs, widths, strict=True))
        self.narrow = nn.ModuleList([Conv(coarse, middle), Conv(middle, fine)])
        self.top_down = nn.ModuleList([LightSRM(middle, middle), LightSRM(fine, fine)])
        self.shrink = nn.ModuleList([Conv(fine, middle, 3, 2), Conv(middle, coarse, 3, 2)])
        self.bottom_up = nn.ModuleList([LightSRM(middle, middle), LightSRM(coarse, coarse)])
        self.outputs = nn.ModuleList(Separable(width, outputs) for width in widths)

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        fine, middle, coarse = (layer(f) for layer, f in zip(self.lateral, features, strict=True))
        middle = self.top_down[0](middle + doubled(self.narrow[0](coarse)))
        fine = fine + doubled(self.narrow[1](middle))
        # The shortcuts let the pretrained features reach the heads from the first step.
        fine = fine + self.top_down[1](fine)
        middle = middle + self.bottom_up[0](middle + self.shrink[0](fine))
        coarse = coarse + self.bottom_up[1](coarse + self.shrink[1](middle))
        return [layer(f) for layer, f in zip(self.outputs, (fine, middle, coarse), strict=True)]


def anchors(input_px: int) -> Tensor:
    """(x, y, stride) in input pixels, for every cell of every level."""
    levels = []
    for stride in STRIDES:
        centres = torch.arange(stride / 2, input_px, stride)
        y, x = torch.meshgrid(centres, centres, indexing="ij")
        levels.append(torch.stack([x, y, torch.full_like(x, stride)], -1).flatten(0, 1))
    return torch.cat(levels)


def boxes_from(reach: Tensor, anchors: Tensor) -> Tensor:
    """`reach` is each anchor's raw distance to the four edges."""
    reach_px, centres = functional.softplus(reach) * anchors[:, 2:] * 2, anchors[:, :2]
    return torch.cat([centres - reach_px[..., :2], centres + reach_px[..., 2:]], -1)


class GlottisNet(nn.Module):
    task = "glottis"
    anchors: Tensor

    def __init__(self, size: str = "default", classes: tuple[str, ...] = ("glottis",)) -> None:
        super().__init__()
        self.size, self.classes = size, classes
        shape = SIZES[size]
        self.input_px = shape.input_px
        self.backbone = shape.backbone()
        detail, *levels = self.backbone.widths
        self.neck = SRFPN(tuple(levels), shape.neck_widths, shape.head_width)
        self.mask_detail = Conv(detail, shape.mask_width)
        self.mask_context = nn.Conv2d(shape.head_width, shape.mask_width, 1)
        self.mask_mix = nn.Sequential(
            Separable(shape.mask_width, shape.mask_width),
            Separable(shape.mask_width, shape.mask_width),
        )
        # Four mask pixels per stride-4 cell: a distant slit is about one of them wide.
        self.mask_head = nn.Conv2d(shape.mask_width, 4 * len(classes), 1)
        self.class_heads = nn.ModuleList(
            nn.Conv2d(shape.head_width, len(classes), 1) for _ in STRIDES
        )
        self.box_heads = nn.ModuleList(nn.Conv2d(shape.head_width, 4, 1) for _ in STRIDES)
        for heads, bias in ((self.class_heads, -4.6), ([self.mask_head], -4), (self.box_heads, 1)):
            for head in heads:
                nn.init.constant_(head.get_parameter("bias"), bias)
        self.register_buffer("anchors", anchors(self.input_px), persistent=False)

    def heads(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Like `forward`, with the boxes still raw and shaped (batch, 4, anchor)."""
        detail, *features = self.backbone(normalise(pictures))
        levels = self.neck(features)
        mask = self.mask_mix(self.mask_detail(detail) + doubled(self.mask_context(levels[0])))
        logits, reach = (
            torch.cat([head(f).flatten(2) for head, f in zip(heads, levels, strict=True)], 2)
            for heads in (self.class_heads, self.box_heads)
        )
        mask_logits = functional.pixel_shuffle(self.mask_head(mask).float(), 2)
        return logits.float(), reach.float(), mask_logits

    def forward(self, pictures: Tensor) -> Prediction:
        logits, reach, mask_logits = self.heads(pictures)
        return Prediction(logits, boxes_from(reach.transpose(1, 2), self.anchors), mask_logits)
