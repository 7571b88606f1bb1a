import argparse
import itertools
import sys
from pathlib import Path

from larynx_nav.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser)
    add = parser.add_argument
    add(
        "--out", type=Path, default=Path("aga"), help="for each video's CSV and plot (default: aga)"
    )
    add("--pictures", type=Path, metavar="DIR", help="write each frame, annotated, here")
    options.add_detector(parser, threads=1)
    add("--glottis-model", type=Path, help="the detector that finds the larynx")


def run(arguments: argparse.Namespace) -> int:
    from larynx_nav.aga.meter import AngleMeter
    from larynx_nav.aga.series import Series
    from larynx_nav.cli.inputs import Inputs, emit, picture_name
    from larynx_nav.frames.stills import write_image
    from larynx_nav.glottis.offline import OfflineDetector
    from larynx_nav.overlay.lettering import captioned
    from larynx_nav.workers import in_order

    inputs = Inputs(arguments)
    inputs.check_picture_names(arguments.pictures, "a picture", "--pictures")
    meter = AngleMeter(
        arguments.backend,
        arguments.threads,
        arguments.model,
        arguments.scope,
        arguments.glottis_model,
    )
    offline = OfflineDetector(meter.detector)
    begun = inputs.results(meter.profile, offline.begin)
    detections = ((read, offline.finish(read, start)) for read, start in begun)
    results = in_order(lambda pair: (pair[0], meter.measure(pair[1])), detections)
    # By identity, so that a file named twice is two series.
    for _, group in itertools.groupby(results, lambda result: id(result[0].recording)):
        series = Series()
        for read, angle in group:
            emit(read, angle.to_dict())
            series.add(read.time_s, angle)
            if arguments.pictures:
                picture = captioned(angle.picture(), angle.summary)
                write_image(arguments.pictures / picture_name(read), picture)
        if not read.recording.is_still:
            written = series.write(arguments.out, read.recording.path.stem)
            print("Wrote", ", ".join(map(str, written)), file=sys.stderr)
    return inputs.status
