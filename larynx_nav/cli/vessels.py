import argparse
from pathlib import Path

from larynx_nav.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser)
    add = parser.add_argument
    add("--model", type=Path, help="a model from 'train' (default: the shipped one)")
    add("--pictures", type=Path, metavar="DIR", help="write the vessels, coloured by curvature")


def run(arguments: argparse.Namespace) -> int:
    from larynx_nav.cli.inputs import Inputs, emit, picture_name
    from larynx_nav.frames.stills import write_image
    from larynx_nav.overlay.lettering import captioned
    from larynx_nav.vessels.analyser import VesselAnalyser

    inputs = Inputs(arguments)
    inputs.check_picture_names(arguments.pictures, "a picture", "--pictures")
    analyser = VesselAnalyser(arguments.model, arguments.scope)
    for read, vessels in inputs.results(analyser.profile, lambda read: analyser.look(read.view)):
        emit(read, vessels.to_dict())
        if arguments.pictures:
            picture = captioned(vessels.picture(), vessels.summary)
            write_image(arguments.pictures / picture_name(read), picture)
    return inputs.status
