"""The paper's label assignment and losses, and ours against false locks and false openings."""

import torch
from torch import Tensor
from torch.nn import functional

from larynx_nav.training.network import MASK_STRIDE, Prediction

MAX_POSITIVES = 3
IOU_WEIGHT, CENTRE_WEIGHT, CENTRE_RADIUS_STRIDES = 3.0, 3.0, 3.0
BOX_WEIGHT, DICE_WEIGHT = 2.0, 2.0
PIXEL_WEIGHT, PEAK_WEIGHT = 6.0, 0.7
SHUT_WEIGHT = 0.8
MIN_MASK_PX = 6


def overlaps(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU of boxes that broadcast against each other."""

    def area(low: Tensor, high: Tensor) -> Tensor:
        return (high - low).clamp(min=0).prod(-1)

    (low_1, high_1), (low_2, high_2) = first.split(2, -1), second.split(2, -1)
    shared = area(torch.maximum(low_1, low_2), torch.minimum(high_1, high_2))
    union = area(low_1, high_1) + area(low_2, high_2) - shared + 1e-6
    hull = area(torch.minimum(low_1, low_2), torch.maximum(high_1, high_2)) + 1e-6
    return shared / union, shared / union - 1 + union / hull


def _centres_px(masks: Tensor, boxes_px: Tensor) -> Tensor:
    """Each mask's centre of mass, or the box's centre where the folds are shut."""
    steps = torch.arange(masks.shape[-1], device=masks.device) + 0.5
    area = masks.sum((2, 3))[..., None]
    moments = torch.stack([masks.sum(2) @ steps, masks.sum(3) @ steps], -1)
    middle = (boxes_px[..., :2] + boxes_px[..., 2:]) / 2
    return torch.where(area > MIN_MASK_PX, moments / area.clamp(min=1), middle)


@torch.no_grad()
def assign(logits: Tensor, iou: Tensor, centres_px: Tensor, anchors: Tensor) -> Tensor:
    """The cheapest anchors of each instance, as a mask shaped (batch, class, anchor)."""
    strides_away = (anchors[:, :2] - centres_px[:, :, None]).norm(dim=-1) / anchors[:, 2]
    good = (iou > 0.5).float()
    focal = functional.binary_cross_entropy_with_logits(logits, good, reduction="none")
    cost = (
        focal * (good - logits.sigmoid()).square()
        - IOU_WEIGHT * torch.log(iou + 1e-7)
        + CENTRE_WEIGHT * 10 ** (strides_away - CENTRE_RADIUS_STRIDES).clamp(max=8)
    )
    cheapest = cost.topk(MAX_POSITIVES, largest=False).indices
    return torch.zeros_like(cost, dtype=torch.bool).scatter(-1, cheapest, True)


def _mean_where(values: Tensor, chosen: Tensor) -> Tensor:
    return (values * chosen).sum() / chosen.sum().clamp(min=1)


def losses(
    prediction: Prediction,
    masks: Tensor,
    boxes_px: Tensor,
    known: Tensor,
    anchors: Tensor,
    sure_iou: float,
) -> dict[str, Tensor]:
    logits = prediction.logits
    present = boxes_px[..., 2] > boxes_px[..., 0]
    iou, giou = overlaps(prediction.boxes_px[:, None], boxes_px[:, :, None])
    iou = iou.detach()
    positive = assign(logits, iou, _centres_px(masks, boxes_px), anchors) & present[..., None]
    quality = (iou / sure_iou).clamp(max=1) * positive
    focal = functional.binary_cross_entropy_with_logits(logits, quality, reduction="none")
    focal = focal * (quality - logits.sigmoid()).square() * known[..., None]

    # Only a frame's best box is ever used, so its score is trained as the chance of being right.
    on_target = ((iou > 0.3) | positive) & present[..., None]
    best_right = logits.masked_fill(~(positive | on_target & (iou > 0.5)), -30).amax(-1)
    best_wrong = logits.masked_fill(on_target, -30).amax(-1)
    peak = functional.softplus(-best_right) * present + functional.softplus(best_wrong)

    mask_logits = functional.interpolate(
        prediction.mask_logits, scale_factor=MASK_STRIDE, mode="bilinear"
    )
    mask, area = mask_logits.sigmoid(), masks.sum((2, 3))
    dice = (2 * (mask * masks).sum((2, 3)) + 1) / (mask.sum((2, 3)) + area + 1)
    pixel = functional.binary_cross_entropy_with_logits(mask_logits, masks, reduction="none")
    # Dice cannot see a mask on shut folds, and it is too few pixels for the pixel loss to mind.
    gap = functional.softplus(prediction.mask_logits.flatten(2).topk(8).values.mean(-1) + 1)
    return {
        "shut": SHUT_WEIGHT
        * (gap * (present & known & (area < 1))).sum()
        / known.sum().clamp(min=1),
        "class": focal.sum() / positive.sum().clamp(min=1),
        "peak": PEAK_WEIGHT * _mean_where(peak, known),
        "box": BOX_WEIGHT * _mean_where(1 - giou, positive),
        "dice": DICE_WEIGHT * _mean_where(1 - dice, area > MIN_MASK_PX),
        "pixel": PIXEL_WEIGHT * _mean_where(pixel.mean((2, 3)), known),
    }
