"""Rounds a convolution's weights to bytes."""

from typing import NamedTuple

import numpy as np

from larynx_nav.arrays import Array

MOST = 126  # so that a pair is within 127 after rounding


class Rounded(NamedTuple):
    weights: Array  # int8, in the float weights' shape
    steps: Array  # by filter
    bias: Array  # float


def rounded(weights: Array, bias: Array, input_steps: Array, input_means: Array) -> Rounded:
    """The result acts on the input's bytes: each channel's own step is folded into it."""
    depthwise = weights.shape[1] != len(input_steps)
    by_input = (-1, 1, 1, 1) if depthwise else (1, -1, 1, 1)
    weights = weights * input_steps.reshape(by_input)
    # Without VNNI, x86 adds neighbouring channels' products in 16 bits, which must not overflow.
    pairs = weights[:, :-1:2] + weights[:, 1::2]
    largest = np.abs(np.concatenate([weights, pairs], 1)).max((1, 2, 3))
    # A dead filter's tiny step would overflow its 32-bit bias.
    steps = np.maximum(largest / MOST, np.abs(bias) / 2**24 + 1e-12)
    wanted = weights / steps[:, None, None, None]
    # The bias makes up for what rounding does to the mean output.
    lost = (wanted - np.rint(wanted)) * (input_means / input_steps).reshape(by_input)
    return Rounded(np.rint(wanted).astype(np.int8), steps, bias + lost.sum((1, 2, 3)) * steps)
