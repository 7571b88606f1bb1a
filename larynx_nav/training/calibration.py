"""Rescales the scores so that they read as the chance that the best box is right."""

from collections.abc import Iterable

import torch
from torch.nn import functional

from larynx_nav.training.losses import overlaps
from larynx_nav.training.network import GlottisNet
from larynx_nav.training.pictures.mix import Batch

RIGHT_IOU = 0.3
FEWEST_EXAMPLES = 30  # of each kind; with fewer the scores are left as they are


def _platt(logits: torch.Tensor, right: torch.Tensor) -> tuple[float, float]:
    """Right and wrong weigh the same, so that how common the glottis is does not move the scale."""
    weights = torch.where(right, 1 / right.sum(), 1 / (~right).sum())
    line = torch.tensor([1.0, 0.0], requires_grad=True)
    optimiser = torch.optim.LBFGS([line], max_iter=50, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = functional.binary_cross_entropy_with_logits(
            line[0] * logits + line[1], right.float(), weights, reduction="sum"
        )
        value = value + 1e-4 * line.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    return line[0].item(), line[1].item()


def calibrate(network: GlottisNet, batches: Iterable[Batch]) -> None:
    network.eval()
    columns = []
    with torch.no_grad():
        for batch in batches:
            logits, boxes_px, _ = network(
                torch.from_numpy(batch.pictures).to(network.anchors.device)
            )
            best_logits, best = logits.cpu().max(-1)
            best_px = boxes_px.cpu().gather(1, best[..., None].expand(-1, -1, 4))
            right = overlaps(best_px, torch.from_numpy(batch.boxes_px))[0] > RIGHT_IOU
            columns.append((best_logits, right, torch.from_numpy(batch.known)))
    logits, right, known = (torch.cat(column).T for column in zip(*columns, strict=True))
    for index, labelled in enumerate(known):
        outcomes = right[index, labelled]
        if min(outcomes.sum(), (~outcomes).sum()) < FEWEST_EXAMPLES:
            continue
        slope, offset = _platt(logits[index, labelled], outcomes)
        for head in network.class_heads if slope > 0 else ():
            head.get_parameter("weight").data[index] *= slope
            bias = head.get_parameter("bias").data
            bias[index] = slope * bias[index] + offset
