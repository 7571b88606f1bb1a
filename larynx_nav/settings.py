"""Settings declared once, as dataclass fields, and checked wherever they come from."""

import dataclasses
import difflib
import math
import types
import typing
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml

from larynx_nav.errors import LarynxNavError
from larynx_nav.files import write_bytes

T = TypeVar("T")
REQUIRED: Any = dataclasses.MISSING
MAX_FILE_BYTES = 1_000_000
_KIND_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def setting(
    default: Any,
    description: str,
    bounds: tuple[float, float] | None = None,
    choices: tuple[Any, ...] | None = None,
) -> Any:
    metadata = {"description": description, "bounds": bounds, "choices": choices}
    return dataclasses.field(default=default, metadata=metadata)


def refuse_unknown(names: Iterable[Any], known: Iterable[str], origin: str) -> None:
    known = list(known)
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(str(name), known, 1)
            advice = f"did you mean '{close[0]}'?" if close else f"use {', '.join(known)}."
            raise LarynxNavError(f"{origin} has no setting '{name}'; {advice}")


def build(kind: type[T], values: Any, origin: str) -> T:
    """A settings object from plain values. `origin` says where they came from, for messages."""
    if not isinstance(values, Mapping):
        raise LarynxNavError(f"{origin} is not a list of 'name: value' lines; write it as one.")
    fields = {field.name: field for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    refuse_unknown(values, fields, origin)
    for name, field in fields.items():
        if field.default is REQUIRED and name not in values:
            raise LarynxNavError(
                f"{origin} lacks '{name}'; add it. {field.metadata.get('description', '')}"
            )
    checked = {
        name: _checked(fields[name].type, fields[name].metadata, value, f"'{name}' in {origin}")
        for name, value in values.items()
    }
    try:
        return kind(**checked)
    except ValueError as error:  # a rule that spans several fields
        raise LarynxNavError(f"In {origin}, {error}") from error


def _checked(kind: Any, rules: Mapping[str, Any], value: Any, where: str) -> Any:
    if isinstance(kind, types.UnionType):
        return None if value is None else _checked(typing.get_args(kind)[0], rules, value, where)
    if typing.get_origin(kind) is tuple:
        if not isinstance(value, list | tuple):
            raise LarynxNavError(f"{where} is {value!r}; make it a list.")
        item = typing.get_args(kind)[0]
        return tuple(
            _checked(item, rules, v, f"item {n} of {where}") for n, v in enumerate(value, 1)
        )
    if dataclasses.is_dataclass(kind):
        return build(typing.cast(type, kind), value, where)
    converted = _converted(kind, value)
    if converted is None:
        raise LarynxNavError(f"{where} is {value!r}; make it {_KIND_NAMES[kind]}.")
    if rules.get("bounds") and not rules["bounds"][0] <= converted <= rules["bounds"][1]:
        low, high = rules["bounds"]
        raise LarynxNavError(f"{where} is {value}; keep it between {low:g} and {high:g}.")
    if rules.get("choices") and converted not in rules["choices"]:
        allowed = ", ".join(map(str, rules["choices"]))
        raise LarynxNavError(f"{where} is {value!r}; choose one of {allowed}.")
    return converted


def _converted(kind: type, value: Any) -> Any:
    if kind is bool:
        return {"true": True, "false": False}.get(str(value).lower())
    if type(value) not in (int, float, str):
        return None
    if kind is str:
        return str(value)
    try:
        number = float(value)  # Launch arguments are text, and so is 1e-3 in YAML.
    except ValueError:
        return None
    return kind(number) if math.isfinite(number) and kind(number) == number else None


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # PyYAML keeps the last of two values in silence; one of them may be a limit.
        names = [key.value for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if key.value in names[:position]:
                raise yaml.MarkedYAMLError(None, None, f"'{key.value}' is repeated", key.start_mark)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise LarynxNavError(f"{path} is over 1 MB, too large for settings; check the path.")
        content = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise LarynxNavError(f"Cannot read {path} ({error.strerror}); check the path.") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise LarynxNavError(f"{path}, line {line}: {error.problem}; correct the YAML.") from error
    except yaml.YAMLError as error:
        raise LarynxNavError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    return {} if content is None else content


def load(kind: type[T], path: Path) -> T:
    return build(kind, read_yaml(path), str(path))


def save(settings: Any, path: Path) -> None:
    write_bytes(path, yaml.safe_dump(dataclasses.asdict(settings), sort_keys=False).encode())
