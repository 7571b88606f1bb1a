"""The graph as plain data, for the launch file and for `larynx-nav up` alike."""

import difflib
import json
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from larynx_nav import transport
from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.kinds import Kind, kind_of
from larynx_nav.frames.profile import load_profile
from larynx_nav.parameters import BACKENDS, NODES, CameraSettings
from larynx_nav.robot import SIMULATED_PORT, Robot, load_robot
from larynx_nav.settings import build, read_yaml, refuse_unknown, setting
from larynx_nav.shipped import CONFIG, SIM_ROBOT

Parameters = dict[str, dict[str, Any]]  # by node
# Only launch arguments may set these: they decide what is real and what is not.
RESERVED = {"source", "robot", "simulated_port", "port", "banner", "calibrate"}
OPTIONAL = {"aga", "vessels", "watch"}  # Steering goes on without these.


@dataclass(frozen=True)
class Arguments:
    source: str = setting(
        CameraSettings.source, "A device, video, folder, URL, bag, 'sim', or 'topic'."
    )
    topic: str = setting("", "The image topic of source:=topic (default image_raw) or of a bag.")
    scope: str = setting("", "The scope profile. Empty: the picture is found by itself.")
    robot: str = setting("", "The robot file. Empty: only guide, and open no port.")
    model: str = setting("", "An ONNX model. Empty: the shipped one.")
    backend: str = setting("auto", "What runs the model.", choices=BACKENDS)
    rviz: bool = setting(False, "Open RViz on the operator's view.")
    record: str = setting("", "A folder to record a new bag into.")
    network: str = setting(
        "local",
        "'local': this machine only. 'watch': others may look. 'env': your DDS settings.",
        choices=("local", "watch", "env"),
    )
    namespace: str = setting("", "A namespace for every node.")
    params: str = setting("", "A ROS parameter file for the nodes.")

    def __post_init__(self) -> None:
        if not re.fullmatch(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*/?)?", self.namespace, re.ASCII):
            raise ValueError("namespace may hold only names of letters, digits and underscores.")


@dataclass(frozen=True)
class Process:
    name: str
    parameters: dict[str, Any] = field(default_factory=dict)
    program: tuple[str, ...] = ()  # empty for our own nodes
    essential: bool = True  # whether the graph ends when this does


@dataclass(frozen=True)
class Graph:
    namespace: str
    environment: dict[str, str]
    processes: tuple[Process, ...]  # in the order in which to stop them
    notes: tuple[str, ...]


def refuse_misspelt(names: Iterable[str]) -> None:
    """`launch` accepts any name, and `sorce:=sim` must not start the real camera."""
    known = [argument.name for argument in fields(Arguments)]
    near = [name for name in names if difflib.get_close_matches(name, known, cutoff=0.8)]
    refuse_unknown(near, known, "the command line")


def _read_params(path: Path) -> Parameters:
    content = read_yaml(path)
    if not isinstance(content, dict) or not all(isinstance(v, dict) for v in content.values()):
        raise LarynxNavError(f"{path} does not list parameters by node; see config/params.yaml.")
    by_node = {
        str(key).rpartition("/")[2]: values.get("ros__parameters", values)
        if len(values) == 1
        else values
        for key, values in content.items()
    }
    refuse_unknown(by_node, NODES, str(path))
    for node, values in by_node.items():
        build(NODES[node], values, f"{node} in {path}")
        if reserved := sorted(RESERVED & set(values)):
            raise LarynxNavError(
                f"{path} sets '{reserved[0]}', which launch arguments decide; remove it."
            )
    return by_node


def _robot(path: str, kind: Kind, calibrate: bool) -> Robot:
    robot = load_robot(path)
    if robot.hand_eye is None and not calibrate:
        raise LarynxNavError(
            f"{path} has no hand_eye section; run 'larynx-nav calibrate hand-eye'."
        )
    if (robot.port == SIMULATED_PORT) != (kind is Kind.SIM):
        made_for, fix = (
            ("a real rig", "leave robot out")
            if kind is Kind.SIM
            else ("the simulator", "calibrate your rig")
        )
        raise LarynxNavError(f"{path} describes {made_for}; {fix}.")
    return robot


def _rviz() -> Process:
    if not shutil.which("rviz2"):
        raise LarynxNavError("rviz2 is not installed; install it, or use 'larynx-nav view'.")
    layout = ("-d", str(CONFIG / "intubation.rviz"), "--ros-args", "-r", "/tf:=tf", "--")
    return Process("rviz", program=("rviz2", *layout), essential=False)


def read_arguments(values: Mapping[str, str]) -> Arguments:
    given = {name: os.path.expanduser(value) for name, value in values.items() if value != ""}
    return build(Arguments, given, "the command line")


def describe(
    values: Mapping[str, str], overrides: Parameters | None = None, calibrate: bool = False
) -> Graph:
    """Checks all that can be checked before a process starts."""
    arguments = read_arguments(values)
    given = {
        name: value for name, value in vars(arguments).items() if value != getattr(Arguments, name)
    }
    source, notes = arguments.source.removeprefix("file://"), []
    kind = kind_of(source)
    if kind is Kind.RECORDED and not Path(source).exists():
        raise LarynxNavError(
            f"The source {source} does not exist; give a device, video, folder, URL, bag, "
            "'sim' or 'topic'."
        )
    load_profile(arguments.scope)
    banner = {Kind.SIM: "SIMULATION", Kind.RECORDED: "REPLAY"}.get(kind, "")
    suffix = {Kind.SIM: "sim", Kind.RECORDED: "replay"}.get(kind, "")
    namespace = "/" + "/".join(filter(None, (arguments.namespace.strip("/"), suffix)))
    robot_path = arguments.robot or (str(SIM_ROBOT) if kind is Kind.SIM else "")
    if kind is Kind.RECORDED and robot_path:
        notes.append("A replay moves nothing, so the robot file is not used.")
        robot_path = ""
    robot = _robot(robot_path, kind, calibrate) if robot_path else None

    nodes: Parameters = {"actuator": {"robot": robot_path}} if robot else {}
    nodes["controller"] = {"robot": robot_path, "calibrate": calibrate}
    nodes["controller"] |= {"journal": True} if arguments.record else {}
    nodes["camera"] = {"source": "topic" if kind is Kind.SIM else source}
    nodes["camera"] |= {name: given[name] for name in ("scope", "topic") if name in given}
    nodes["camera"] |= {"recorded": True} if arguments.record else {}
    nodes["glottis"] = {name: given[name] for name in ("model", "backend") if name in given}
    nodes["overlay"] = {"banner": banner, "robot": robot_path}
    nodes["aga"] = {"backend": arguments.backend} if "backend" in given else {}
    nodes["aga"] |= {"glottis_model": arguments.model} if "model" in given else {}
    nodes["vessels"] = {}
    if arguments.network == "watch":
        nodes["watch"] = {}
    if robot and robot.buttons.device:
        nodes["pedal"] = {"robot": robot_path}
    if robot and kind is Kind.SIM:
        port = str(Path(tempfile.gettempdir()) / f"larynx_nav_{uuid.uuid4().hex}")
        nodes["actuator"]["simulated_port"] = port
        nodes["simulator"] = {"port": port, "robot": robot_path, "calibrate": calibrate}

    from_file = _read_params(Path(arguments.params)) if arguments.params else {}
    processes = []
    for name, fixed in nodes.items():
        merged = {**from_file.get(name, {}), **(overrides or {}).get(name, {}), **fixed}
        checked: Any = build(NODES[name], merged, f"the {name} node")
        if merged.get("model") and not Path(merged["model"]).is_file():
            raise LarynxNavError(f"The model {merged['model']} does not exist; check the path.")
        parameters = {key: getattr(checked, key) for key in merged}
        processes.append(Process(name, parameters, essential=name not in OPTIONAL))
    if arguments.record:
        setup = json.dumps({process.name: process.parameters for process in processes})
        recorder = {**from_file.get("recorder", {}), "folder": arguments.record, "setup": setup}
        processes.append(Process("recorder", recorder))
    if arguments.rviz:
        processes.append(_rviz())
    return Graph(
        namespace, transport.environment(arguments.network), tuple(processes), tuple(notes)
    )
