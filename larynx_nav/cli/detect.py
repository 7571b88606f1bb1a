import argparse
import math
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from larynx_nav.cli import options

if TYPE_CHECKING:
    from larynx_nav.glottis.detection import Detection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser)
    add = parser.add_argument
    add("--masks", type=Path, metavar="DIR", help="write each frame's mask here")
    add("--video", type=Path, metavar="FILE", help="write the overlay to a new video")
    add("--compare", type=Path, metavar="MODEL", help="also give this model's detections")
    options.add_detector(parser, threads=1)


def _compared(first: "Detection", second: "Detection") -> dict[str, Any]:
    from larynx_nav.geometry import angle_between_rad

    ours, theirs = first.target.aim, second.target.aim
    apart_deg = round(math.degrees(angle_between_rad(ours, theirs)), 2) if ours and theirs else None
    return {"compared": second.to_dict(), "apart_deg": apart_deg}


def run(arguments: argparse.Namespace) -> int:
    from larynx_nav.cli.inputs import Inputs, emit, picture_name
    from larynx_nav.frames.stills import write_image
    from larynx_nav.frames.video import writing_video
    from larynx_nav.glottis.offline import OfflineDetector
    from larynx_nav.overlay.replay import ReplayOverlay

    inputs = Inputs(arguments)
    inputs.check_picture_names(arguments.masks, "a mask", "--masks")
    with ExitStack() as cleanup:
        video = cleanup.enter_context(writing_video(arguments.video)) if arguments.video else None
        detector, overlay = options.detector(arguments), ReplayOverlay()
        others = [options.detector(arguments, arguments.compare)] if arguments.compare else []
        both = [OfflineDetector(each) for each in (detector, *others)]
        for read, begun in inputs.results(detector.profile, lambda r: [d.begin(r) for d in both]):
            detection, *other = (d.finish(read, b) for d, b in zip(both, begun, strict=True))
            compared = _compared(detection, *other) if other else {}
            emit(read, detection.to_dict() | compared)
            if arguments.masks:
                write_image(arguments.masks / picture_name(read), detection.mask)
            if video:
                video.write(overlay(read, detection))
    return inputs.status
