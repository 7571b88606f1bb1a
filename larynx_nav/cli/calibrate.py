import argparse
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from larynx_nav.cli import options
from larynx_nav.errors import LarynxNavError
from larynx_nav.graph import describe
from larynx_nav.robot import JOINTS, SIMULATED_PORT, Buttons, Robot, load_robot, save_robot
from larynx_nav.supervisor import Supervisor

if TYPE_CHECKING:
    from larynx_nav.arrays import Array

LIVE_BOARD_S = 60.0
PEDAL_WAIT_S = 30.0


def board(text: str) -> tuple[int, int]:
    across, down = map(options.within(int, 3, 30), text.lower().split("x"))
    return across, down


def add_arguments(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(required=True, metavar="WHAT")
    servos = steps.add_parser("servos", help="find the servos, their neutral and their travel")
    servos.add_argument("--port", required=True, help="the serial port, or 'sim' to rehearse")
    servos.add_argument("--kinematics", choices=list(JOINTS), default="bend_roll")
    servos.add_argument("--out", type=Path, default=Path("robot.yaml"))
    servos.add_argument(
        "--set-id", type=options.within(int, 0, 252), help="only renumber one servo"
    )
    servos.set_defaults(step=_servos)

    pedal = steps.add_parser("pedal", help="learn which button of an evdev device is the pedal")
    pedal.add_argument("device", help="such as /dev/input/by-id/...-event-kbd")
    pedal.add_argument("--robot", type=Path, default=Path("robot.yaml"))
    pedal.set_defaults(step=_pedal)

    hand_eye = steps.add_parser("hand-eye", help="learn direction, gain, backlash and delay")
    options.add_launch_arguments(hand_eye)
    hand_eye.set_defaults(step=_hand_eye)

    scope = steps.add_parser("scope", help="write a camera_info from a chessboard")
    scope.add_argument("source", help="a device, video, folder or bag, or 'sim' to rehearse")
    scope.add_argument("--board", type=board, default=(9, 6), help="inner corners (default: 9x6)")
    scope.add_argument("--out", type=Path, default=Path("camera_info.yaml"))
    scope.set_defaults(step=_scope)


def run(arguments: argparse.Namespace) -> int | None:
    return arguments.step(arguments)


def _servos(arguments: argparse.Namespace) -> None:
    from larynx_nav.bringup import servos
    from larynx_nav.hardware.bus import open_port
    from larynx_nav.sim.mechanics import TRAVEL_RAD
    from larynx_nav.sim.servos import ServoChain
    from larynx_nav.sim.terminal import ServoTerminal

    names, rehearsing = JOINTS[arguments.kinematics], arguments.port == "sim"
    chain = ServoChain(range(1, len(names) + 1))
    before = load_robot(arguments.out) if arguments.out.exists() else None
    if rehearsing and before and before.port != SIMULATED_PORT:
        raise LarynxNavError(f"{arguments.out} describes a real rig; rehearse with another --out.")

    def ask(prompt: str, joint: str, way: int) -> None:
        print(f"{prompt}, then press Enter.", file=sys.stderr)
        if rehearsing:
            for name, servo in zip(names, chain.servos, strict=True):
                servo.turn_by_hand(way * TRAVEL_RAD[name] * (name == joint))
        elif not sys.stdin.readline():
            raise LarynxNavError("The input ended before the last step; run this in a terminal.")

    with ExitStack() as cleanup:
        path = (
            cleanup.enter_context(closing(ServoTerminal(chain))).path
            if rehearsing
            else arguments.port
        )
        port = cleanup.enter_context(open_port(path, Robot.baud))
        if arguments.set_id is not None:
            servos.set_id(port, arguments.set_id)
            print(f"The servo now has ID {arguments.set_id}.")
            return
        robot = servos.measure(
            port, SIMULATED_PORT if rehearsing else path, arguments.kinematics, ask
        )
    save_robot(replace(robot, buttons=before.buttons if before else Buttons()), arguments.out)
    source = "source:=sim " * rehearsing
    print(
        f"Wrote {arguments.out}. Next: larynx-nav calibrate hand-eye {source}robot:={arguments.out}"
    )


def _pedal(arguments: argparse.Namespace) -> None:
    from larynx_nav.control.controls import ACTIONS
    from larynx_nav.hardware.evdev import InputDevice

    robot = load_robot(arguments.robot)
    codes: dict[str, Any] = {}
    with closing(InputDevice(arguments.device)) as device:
        for action in ACTIONS:
            skip = " (or the pedal again, if there is no other button)" * bool(codes)
            print(f"Press and let go the button for '{action}'{skip}.", file=sys.stderr)
            code = device.next_press(PEDAL_WAIT_S)
            # No device sends the last few codes, so they stand for "no button".
            codes[action] = 767 - len(codes) if code in codes.values() else code
    buttons = replace(robot.buttons, device=arguments.device, **codes)
    save_robot(replace(robot, buttons=buttons), arguments.robot)
    print(f"Wrote the buttons to {arguments.robot}.")


def _hand_eye(arguments: argparse.Namespace) -> int:
    values = dict(arguments.launch)
    if not values.get("robot"):
        raise LarynxNavError("Name the robot file to calibrate, as robot:=robot.yaml.")
    path, graph = Path(values["robot"]).expanduser(), describe(values, calibrate=True)
    before = load_robot(path).hand_eye
    print(
        "Fix the shaft with the tip straight and an open glottis 10 to 20 degrees off centre, at "
        "least 60 mm away. Then arm, and hold the pedal until the tip has finished.",
        file=sys.stderr,
    )
    with Supervisor(graph) as running:
        status = running.wait()
    found = load_robot(path).hand_eye
    if status or found is None or found == before:
        return 1
    print(f"Wrote {path}: {found}")
    return 0


def _board_frames(source: str, corners: tuple[int, int]) -> Iterator["Array"]:
    from larynx_nav.frames.kinds import Kind, kind_of
    from larynx_nav.frames.live import watch
    from larynx_nav.frames.optics import Optics
    from larynx_nav.frames.recorded import recordings_in
    from larynx_nav.parameters import CameraSettings
    from larynx_nav.sim.chessboard import chessboard_views
    from larynx_nav.sim.mechanics import Mechanics

    if kind_of(source) is Kind.SIM:
        return chessboard_views(Optics.from_fov(400, 400, Mechanics.fov_deg), corners)
    if kind_of(source) is Kind.RECORDED:
        return (frame.pixels for each in recordings_in(Path(source)) for frame in each.frames())
    print(f"Move and tilt the board all over the picture for {LIVE_BOARD_S:g} s.", file=sys.stderr)
    return (frame.pixels for frame in watch(CameraSettings(source), LIVE_BOARD_S))


def _scope(arguments: argparse.Namespace) -> None:
    from larynx_nav.bringup.lens import calibrate_lens, save_camera_info

    if arguments.out.exists():
        raise LarynxNavError(f"{arguments.out} exists already; move it, or choose another --out.")
    optics, error_px = calibrate_lens(
        _board_frames(arguments.source, arguments.board), arguments.board
    )
    save_camera_info(optics, arguments.out)
    print(f"Wrote {arguments.out} (error {error_px:.2f} px). Name it in the scope profile.")
