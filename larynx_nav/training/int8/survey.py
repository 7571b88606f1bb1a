"""What each channel of a float network holds, over many pictures."""

from dataclasses import dataclass

import numpy as np
import onnx

from larynx_nav.arrays import Array
from larynx_nav.inference.onnx_runtime import OnnxRuntime


@dataclass
class Channels:
    peaks: Array  # the largest magnitudes
    means: Array
    side: int
    signed: bool = False


def survey(model: onnx.ModelProto, pictures: Array) -> dict[str, Channels]:
    opened = onnx.ModelProto()
    opened.CopyFrom(model)
    del opened.graph.output[:]
    opened.graph.output.extend(onnx.ValueInfoProto(name=n.output[0]) for n in model.graph.node)
    session = OnnxRuntime(opened.SerializeToString())
    found: dict[str, Channels] = {}
    for picture in pictures:
        for name, values in session.run(picture[None]).items():
            if values.ndim == 4:
                cells = values.reshape(values.shape[1], -1)
                blank = Channels(np.zeros(len(cells)), np.zeros(len(cells)), values.shape[-1])
                channels, lows = found.setdefault(name, blank), cells.min(1)
                channels.peaks = np.max([channels.peaks, cells.max(1), -lows], axis=0)
                channels.means += cells.mean(1) / len(pictures)
                channels.signed |= bool(lows.min() < 0)
    return found
