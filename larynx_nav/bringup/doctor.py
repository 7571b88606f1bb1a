"""Tries each part of a rig in turn. Nothing here turns torque on."""

import importlib
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing

from larynx_nav.errors import LarynxNavError
from larynx_nav.frames.kinds import Kind, kind_of
from larynx_nav.graph import Arguments
from larynx_nav.robot import SIMULATED_PORT, Robot, load_robot
from larynx_nav.shipped import SIM_ROBOT
from larynx_nav.supervisor import require_ros

CAMERA_S = 1.5
SLOWEST_CAMERA_HZ = 10
SHARED_MEMORY_MIB = 300  # The graph takes 112, and this leaves room for the tools that watch them


def _libraries(arguments: Arguments) -> str:
    numpy = importlib.import_module("numpy")
    try:
        opencv = importlib.import_module("cv2")
    except ImportError as error:
        raise LarynxNavError(
            f"OpenCV does not load beside numpy {numpy.__version__} ({error}); with apt's OpenCV, "
            "uninstall pip's numpy, and otherwise install the 'cpu' extra."
        ) from error
    return f"numpy {numpy.__version__}, OpenCV {opencv.__version__}"


def _camera(arguments: Arguments) -> str:
    from larynx_nav.frames.live import watch
    from larynx_nav.frames.profile import load_profile
    from larynx_nav.frames.quality import is_dark, shrink
    from larynx_nav.frames.scope import Scope
    from larynx_nav.parameters import CameraSettings

    scope, view, times_s = Scope(load_profile(arguments.scope), stream=True), None, []
    if kind_of(arguments.source) in (Kind.SIM, Kind.TOPIC):
        return "not tried: frames come from another node, and the camera node reports on them"
    for frame in watch(CameraSettings(arguments.source, topic=arguments.topic), CAMERA_S):
        view = scope.view(frame.pixels, frame.optics)
        times_s.append(time.monotonic())
    if view is None:
        raise LarynxNavError("The camera opens but sends no frames; check its signal and its lead.")
    if is_dark(shrink(view.pixels, (192, 192))):
        raise LarynxNavError("The picture is dark; switch on the scope and its light.")
    rate_hz = (len(times_s) - 1) / max(times_s[-1] - times_s[0], 1e-3)
    if rate_hz < SLOWEST_CAMERA_HZ:
        raise LarynxNavError(
            f"Only {rate_hz:.0f} frames a second arrive; try MJPG or a USB 3 port."
        )
    sizes = (*view.optics.size_px, *view.frame_size_px)
    return "a {}x{} picture in {}x{} frames".format(*sizes) + f" at {rate_hz:.0f} Hz"


def _backend(arguments: Arguments) -> str:
    from larynx_nav.glottis.detector import GlottisDetector

    return GlottisDetector(arguments.backend, 1, arguments.model).backend


def _robot(arguments: Arguments) -> Robot:
    return load_robot(arguments.robot or SIM_ROBOT)


def _servos(arguments: Arguments) -> str:
    from larynx_nav.control.gate import check_range
    from larynx_nav.hardware.bus import Bus, open_port
    from larynx_nav.hardware.dynamixel import DynamixelDrive, check_round_trip
    from larynx_nav.sim.servos import ServoChain
    from larynx_nav.sim.terminal import ServoTerminal

    robot = _robot(arguments)
    if robot.actuator == "external":
        return "not tried: your own driver moves the joints"
    with ExitStack() as cleanup:
        path = robot.port
        if path == SIMULATED_PORT:
            chain = ServoChain(joint.servo_id or 0 for joint in robot.joints)
            path = cleanup.enter_context(closing(ServoTerminal(chain))).path
        drive = DynamixelDrive(robot, Bus(cleanup.enter_context(open_port(path, robot.baud))))
        check_range(robot.joints, drive.read())
        round_trip_ms = check_round_trip(drive) * 1000
    return f"{' and '.join(robot.names)} answer on {robot.port} in {round_trip_ms:.1f} ms"


def _hand_eye(arguments: Arguments) -> str:
    hand_eye = _robot(arguments).hand_eye
    if hand_eye is None:
        raise LarynxNavError("It has not been measured; run 'larynx-nav calibrate hand-eye'.")
    return f"measured, with {hand_eye.delay_s * 1000:.0f} ms of delay"


def _pedal(arguments: Arguments) -> str:
    from larynx_nav.hardware.evdev import InputDevice

    robot = _robot(arguments)
    if not robot.buttons.device:
        return "not tried: another node publishes joy, which must repeat at 20 Hz or more"
    with closing(InputDevice(robot.buttons.device)):
        return f"{robot.buttons.device} opens"


def _transport(arguments: Arguments) -> str:
    require_ros()
    free_mib = shutil.disk_usage("/dev/shm").free >> 20
    if free_mib < SHARED_MEMORY_MIB:
        raise LarynxNavError(
            f"/dev/shm has {free_mib} MiB free, so large frames will be lost; free it with "
            "'fastdds shm clean', or give Docker --shm-size=1g."
        )
    return f"rclpy is installed, and /dev/shm has {free_mib} MiB free"


def examine(arguments: Arguments) -> Iterator[tuple[str, bool, str]]:
    """Each part's name, whether it is well, and what was found or how to fix it."""
    checks: dict[str, Callable[[Arguments], str]] = {
        "libraries": _libraries,
        "transport": _transport,
    }
    checks |= {"camera": _camera, "back end": _backend}
    if arguments.robot or kind_of(arguments.source) is Kind.SIM:
        checks |= {"servos": _servos, "hand-eye": _hand_eye, "pedal": _pedal}
    for name, check in checks.items():
        try:
            yield name, True, check(arguments)
        except LarynxNavError as error:
            yield name, False, str(error)
            if check is _libraries:
                return
