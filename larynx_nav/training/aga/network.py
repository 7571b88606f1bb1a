"""The heatmap U-Net for the three landmarks, and its loss."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from larynx_nav.aga.angle import LANDMARKS
from larynx_nav.aga.heatmaps import SIGMA_PX
from larynx_nav.training.backbones import MobileBackbone, normalise
from larynx_nav.training.blocks import Conv, LightSRM, Separable, doubled

WIDTHS = (96, 64, 32, 16)
LANDMARK_WEIGHTS = (1.0, 1.2, 1.2)
HEATMAP_WEIGHT, PLACE_WEIGHT, BEARING_WEIGHT = 100.0, 0.05, 2.0


class LandmarkNet(nn.Module):
    task, size, classes, input_px = "aga", "default", LANDMARKS, 224

    def __init__(self) -> None:
        super().__init__()
        self.backbone = MobileBackbone()
        *skips, deepest = self.backbone.widths
        # A fold's far end is half a picture away, so the deepest level must see all of it.
        self.bridge = nn.Sequential(Conv(deepest, WIDTHS[0]), LightSRM(WIDTHS[0], WIDTHS[0]))
        inputs = (
            w + skip for w, skip in zip((WIDTHS[0], *WIDTHS), (0, *skips[::-1]), strict=False)
        )
        self.decoder = nn.ModuleList(
            nn.Sequential(Separable(given, width, 5), Separable(width, width, 5))
            for given, width in zip(inputs, WIDTHS, strict=True)
        )
        self.head = nn.Conv2d(WIDTHS[-1], len(LANDMARKS), 1)
        nn.init.constant_(self.head.get_parameter("bias"), -3)

    def forward(self, pictures: Tensor) -> Tensor:
        """Heatmaps from 0 to 1, at a quarter of the picture's size."""
        *skips, features = self.backbone(normalise(pictures))
        features = self.decoder[0](self.bridge(features))
        for block, skip in zip(self.decoder[1:], skips[::-1], strict=True):
            features = block(torch.cat([doubled(features), skip], 1))
        return self.head(features).float().sigmoid()


def losses(heatmaps: Tensor, points_px: Tensor, input_px: int) -> dict[str, Tensor]:
    """The paper's weighted squared error, and ours on the points and bearings that are read off."""
    seen = points_px[..., 0].isfinite()
    points_px = points_px.nan_to_num()
    stride = input_px / heatmaps.shape[-1]
    cells_px = (torch.arange(heatmaps.shape[-1], device=heatmaps.device) + 0.5) * stride - 0.5
    x, y = torch.exp(-((cells_px - points_px[..., None]) / SIGMA_PX).square() / 2).unbind(2)
    wanted = y[..., None] * x[..., None, :] * seen[..., None, None]
    weights = heatmaps.new_tensor(LANDMARK_WEIGHTS)
    squared = ((heatmaps - wanted).square().mean((2, 3)) * weights).mean()

    # As `read_peaks` does it: the centre of what lies above half the peak.
    near = heatmaps * (wanted > 0.05)
    top = functional.relu(near - near.amax((2, 3), keepdim=True).detach() / 2)
    moments = torch.stack([top.sum(2) @ cells_px, top.sum(3) @ cells_px], -1)
    found_px = moments / (top.sum((2, 3))[..., None] + 1e-6)
    off_px = ((found_px - points_px).square().sum(-1) + 0.25).sqrt()
    found, true = (functional.normalize(p[:, 1:] - p[:, :1], dim=-1) for p in (found_px, points_px))
    turned = ((found - true).square().sum(-1) + 1e-5).sqrt()
    whole = seen[:, 1:] & seen[:, :1]
    return {
        "heatmap": HEATMAP_WEIGHT * squared,
        "place": PLACE_WEIGHT * (off_px * seen).sum() / seen.sum().clamp(min=1),
        "bearing": BEARING_WEIGHT * (turned * whole).sum() / whole.sum().clamp(min=1),
    }
