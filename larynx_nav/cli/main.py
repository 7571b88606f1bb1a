"""The `larynx-nav` command. Only the command that was asked for is imported."""

import argparse
import importlib
import logging
import os
import sys
from collections.abc import Sequence

from larynx_nav import __version__
from larynx_nav.errors import LarynxNavError

COMMANDS = {
    "up": "Start the graph, as the launch file does.",
    "demo": "Run a simulated intubation through the real nodes.",
    "view": "Show the operator's view of a running graph in a window.",
    "detect": "Find the glottis in images, folders, videos and bags.",
    "aga": "Measure the anterior glottic angle in images, folders, videos and bags.",
    "vessels": "Describe the vessel pattern in images, folders, videos and bags.",
    "report": "Summarise recorded trials as a page and a CSV.",
    "replay": "Check that a recording's inputs give the same decisions again.",
    "simulate": "Run closed-loop trials without ROS.",
    "doctor": "Check the camera, back end, servos, pedal and transport.",
    "calibrate": "Measure the servos, the hand-eye relation or the lens.",
    "prelabel": "Turn a video or bag into a COCO set to correct.",
    "train": "Train the glottis, angle or vessel model.",
    "evaluate": "Score a model on labelled frames.",
    "export": "Turn trained weights into a model that the graph runs.",
    "bench": "Time the detector and the graph.",
    "node": "Run one node, for use in your own launch files.",
}
_EXTRAS = {
    **dict.fromkeys(("torch", "safetensors", "huggingface_hub", "onnxscript", "onnx"), "train"),
    **dict.fromkeys(("sklearn", "skl2onnx"), "train"),
    **dict.fromkeys(("cv2", "rosbags", "pycocotools", "pywt", "skimage", "matplotlib"), "cpu"),
    **dict.fromkeys(("rclpy", "sensor_msgs", "diagnostic_msgs", "std_srvs"), "ros"),
}


def report(error: object) -> None:
    print(f"larynx-nav: {error}", file=sys.stderr)


def _run(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        "larynx-nav", description="Steers a bronchoscope to the glottis."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if argv and argv[0] == name:
            module = importlib.import_module(f"larynx_nav.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    return int(arguments.run(arguments) or 0)


def main(argv: Sequence[str] | None = None) -> int:
    # OpenCV and FFmpeg would bury our one sentence under their own reports.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Our matrices are tiny.
    logging.basicConfig(format="%(message)s")
    logging.getLogger("larynx_nav").setLevel(logging.INFO)
    try:
        return _run(sys.argv[1:] if argv is None else argv)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        report(f"This needs {error.name}; install larynx_nav's '{_EXTRAS[error.name]}' extra.")
    except OSError as error:
        report(
            f"{error.filename or 'A file'}: {error.strerror}; check the path and its permissions."
        )
    except LarynxNavError as error:
        report(error)
    return 1
