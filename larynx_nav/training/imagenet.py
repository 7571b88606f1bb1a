"""Starts the default backbone from ImageNet, whose features refuse other lumens far better."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from larynx_nav.errors import LarynxNavError
from larynx_nav.training.backbones import InvertedResidual, MobileBackbone

REPOSITORY = "timm/mobilenetv2_100.ra_in1k"
BLOCK_PARTS = ("conv_pw", "bn1", "conv_dw", "bn2", "conv_pwl", "bn3")


def _published() -> MobileBackbone:
    try:
        weights = load_file(hf_hub_download(REPOSITORY, "model.safetensors"))
    except OSError as error:
        raise LarynxNavError(
            f"Cannot download {REPOSITORY} from huggingface.co; go online, or use --init."
        ) from error
    weights["conv_stem.weight"] = weights["conv_stem.weight"].flip(1)  # RGB to BGR
    names = ["conv_stem", "bn1", *(f"blocks.0.0.{p}" for p in ("conv_dw", "bn1", "conv_pw", "bn2"))]
    for stage, count in enumerate((2, 3, 4, 3, 1), 1):
        names += [f"blocks.{stage}.{n}.{part}" for n in range(count) for part in BLOCK_PARTS]
    backbone = MobileBackbone(thinned=False)
    layers = [m for m in backbone.modules() if isinstance(m, nn.Conv2d | nn.BatchNorm2d)]
    for name, layer in zip(names, layers, strict=True):
        layer.load_state_dict({key: weights[f"{name}.{key}"] for key in layer.state_dict()})
    return backbone


def _choose_channels(inner: Tensor, projection: Tensor, count: int) -> tuple[list[int], Tensor]:
    """Greedy least squares: the channels that best rebuild a block's output, and their weights."""
    covariance = torch.cov(inner.transpose(0, 1).flatten(1)).double()
    covariance += 1e-4 * torch.eye(len(covariance))
    unexplained, projection = covariance.clone(), projection.flatten(1).double()
    kept: list[int] = []
    for _ in range(count):
        gain = (projection @ unexplained).square().sum(0) / unexplained.diag().clamp(min=1e-9)
        gain[kept] = -1
        kept.append(best := int(gain.argmax()))
        unexplained -= torch.outer(unexplained[best], unexplained[best]) / unexplained[best, best]
    weights = torch.linalg.solve(covariance[kept][:, kept], covariance[kept] @ projection.T)
    return kept, weights.T.float()[..., None, None]


@torch.no_grad()
def load_into(backbone: MobileBackbone, pixels: Tensor) -> None:
    """`pixels` is a normalised batch, on which the thinned blocks are fitted to the whole ones."""
    whole = _published()
    inner: dict[nn.Module, Tensor] = {}
    blocks = {name: m for name, m in whole.named_modules() if isinstance(m, InvertedResidual)}
    for block in blocks.values():
        block[6].register_forward_pre_hook(lambda layer, given: inner.update({layer: given[0]}))
    whole(pixels)
    weights = whole.state_dict()
    for name, block in blocks.items():
        count, projection = len(backbone.get_parameter(f"{name}.0.weight")), f"{name}.6.weight"
        if count < weights[projection].shape[1]:
            kept, weights[projection] = _choose_channels(
                inner[block[6]], weights[projection], count
            )
            widened = tuple(f"{name}.{layer}." for layer in range(5))
            weights |= {k: v[kept] for k, v in weights.items() if k.startswith(widened) and v.ndim}
    backbone.load_state_dict(weights)
