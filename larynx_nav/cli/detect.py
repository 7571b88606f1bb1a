import argparse
import json
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from larynx_nav.cli import options
from larynx_nav.cli.main import report
from larynx_nav.errors import LarynxNavError

if TYPE_CHECKING:
    from larynx_nav.frames.recorded import Recording


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser)
    parser.add_argument("--masks", type=Path, metavar="DIR", help="write each frame's mask here")
    parser.add_argument(
        "--video", type=Path, metavar="FILE", help="write the overlay to a new video"
    )
    options.add_detector(parser, threads=1)


def _check_mask_names(recordings: list["Recording"], folder: Path) -> None:
    inputs = {recording.path.resolve() for recording in recordings}
    owners: dict[tuple[str, bool], Path] = {}
    for recording in recordings:
        path = recording.path
        owner = owners.setdefault((path.stem, recording.is_still), path)
        if owner.resolve() != path.resolve():
            raise LarynxNavError(f"{owner} and {path} would share a mask's name; run them apart.")
        if (folder / f"{path.stem}.png").resolve() in inputs:
            raise LarynxNavError(
                f"A mask would replace {folder / path.stem}.png; choose another --masks."
            )


def run(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    from larynx_nav.frames.recorded import recordings_in
    from larynx_nav.frames.stills import write_image
    from larynx_nav.frames.video import writing_video
    from larynx_nav.glottis.offline import detect_all
    from larynx_nav.overlay.replay import ReplayOverlay

    recordings, failed = [], False
    for path in arguments.inputs:
        try:
            recordings += recordings_in(path, arguments.topic)
        except LarynxNavError as error:
            report(error)
            failed = True
    if arguments.masks:
        _check_mask_names(recordings, arguments.masks)
    with ExitStack() as cleanup:
        video = cleanup.enter_context(writing_video(arguments.video)) if arguments.video else None
        overlay = ReplayOverlay()
        results = detect_all(options.detector(arguments), recordings)
        for result in tqdm(results, unit=" frames", disable=None, leave=False):
            if isinstance(result, LarynxNavError):
                report(result)
                failed = True
                continue
            recording, number, _, detection = result
            print(
                json.dumps({"source": str(recording.path), "frame": number, **detection.to_dict()})
            )
            if arguments.masks:
                suffix = "" if recording.is_still else f"_{number:06d}"
                write_image(arguments.masks / f"{recording.path.stem}{suffix}.png", detection.mask)
            if video:
                video.write(overlay(result))
    return int(failed)
