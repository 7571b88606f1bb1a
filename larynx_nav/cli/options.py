"""Options that several commands share."""

import argparse
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from larynx_nav.graph import Arguments
from larynx_nav.parameters import BACKENDS

if TYPE_CHECKING:
    from larynx_nav.glottis.detector import GlottisDetector


def within(kind: type, low: float, high: float) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        value = kind(text)
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"keep it between {low:g} and {high:g}")
        return value

    return number


def add_detector(parser: argparse.ArgumentParser, threads: int | None = None) -> None:
    parser.add_argument("--model", type=Path, help="an ONNX model (default: the shipped one)")
    parser.add_argument("--backend", choices=BACKENDS, default="auto")
    parser.add_argument("--threads", type=within(int, 1, 64), default=threads, help="CPU threads")


def add_scope(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scope", type=Path, help="a scope profile")


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT")
    parser.add_argument("--topic", default="", help="the image topic, if a bag has several")
    add_scope(parser)


def detector(arguments: argparse.Namespace, model: Path | None = None) -> "GlottisDetector":
    from larynx_nav.glottis.detector import GlottisDetector

    scope = getattr(arguments, "scope", None)
    return GlottisDetector(arguments.backend, arguments.threads, model or arguments.model, scope)


def _assignment(text: str) -> tuple[str, str]:
    name, separator, value = text.partition(":=")
    if not separator:
        raise argparse.ArgumentTypeError(f"write '{text}' as name:=value")
    return name, value


def add_launch_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("launch", nargs="*", type=_assignment, metavar="name:=value")
    lines = [
        f"  {field.name:<10} {field.metadata['description']}"
        + (f" Default: {field.default}" if field.default else "")
        for field in dataclasses.fields(Arguments)
    ]
    parser.epilog = "names:\n" + "\n".join(lines)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
