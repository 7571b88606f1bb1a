"""The robot file: one rig's servos, limits, controls and hand-eye calibration."""

import math
from dataclasses import dataclass
from pathlib import Path

from larynx_nav.files import unused, write_bytes
from larynx_nav.settings import REQUIRED, load, save, setting

JOINTS = {"bend_roll": ("bend", "roll"), "bend_bend": ("bend", "side"), "bend": ("bend",)}
SIMULATED_PORT = "simulated"
TICKS_PER_TURN = 4096
RAD_PER_TICK = math.tau / TICKS_PER_TURN
BAUD_CODES = {9600: 0, 57600: 1, 115200: 2, 1_000_000: 3, 2_000_000: 4, 3_000_000: 5, 4_000_000: 6}


@dataclass(frozen=True)
class Joint:
    name: str = setting(REQUIRED, "The joint.", choices=("bend", "side", "roll"))
    min_rad: float = setting(REQUIRED, "Servo travel below neutral.", (-3.1, -0.05))
    max_rad: float = setting(REQUIRED, "Servo travel above neutral.", (0.05, 3.1))
    max_rate_rad_s: float = setting(0.8, "The servo's top speed.", (0.05, 3))
    servo_id: int | None = setting(None, "The Dynamixel's ID.", (0, 252))
    neutral_ticks: int | None = setting(None, "The servo's position at neutral.", (0, 4095))

    def clamp(self, position_rad: float) -> float:
        return min(max(position_rad, self.min_rad), self.max_rad)

    def towards(self, from_rad: float, to_rad: float, elapsed_s: float) -> float:
        """One step, within both the travel and the rate limit."""
        reach_rad = self.max_rate_rad_s * elapsed_s
        return self.clamp(from_rad + min(max(to_rad - from_rad, -reach_rad), reach_rad))

    def ticks(self, position_rad: float) -> int:
        assert self.neutral_ticks is not None
        low, high = int(self.min_rad / RAD_PER_TICK), int(self.max_rad / RAD_PER_TICK)
        return self.neutral_ticks + min(max(round(position_rad / RAD_PER_TICK), low), high)


@dataclass(frozen=True)
class Tendon:
    gain: float = setting(REQUIRED, "Tip angle per servo angle.", (0.1, 6))
    backlash_rad: float = setting(0.0, "Servo travel lost on reversing.", (0, 0.7))
    dead_zone_rad: float = setting(0.0, "Servo travel lost round neutral.", (0, 0.7))


@dataclass(frozen=True)
class HandEye:
    camera_roll_rad: float = setting(REQUIRED, "The picture's turn against the tip.", (-3.2, 3.2))
    mirrored: bool = setting(REQUIRED, "Whether the second joint acts the other way round.")
    delay_s: float = setting(REQUIRED, "From light at the tip to its target message.", (0, 0.5))
    tendons: tuple[Tendon, ...] = setting(REQUIRED, "One per joint, in the same order.")


@dataclass(frozen=True)
class Buttons:
    device: str = setting("", "An evdev device to read. Empty: another node publishes joy.")
    pedal: int = setting(0, "The button that must be held for anything to move.", (0, 767))
    arm: int = setting(1, "The button that arms.", (0, 767))
    straighten: int = setting(2, "The button that straightens the tip.", (0, 767))
    release: int = setting(3, "The button that turns torque off.", (0, 767))
    confirm: int = setting(4, "The button that confirms a suspected passage.", (0, 767))
    stick_left_axis: int = setting(0, "The axis that is +1 with the stick left.", (0, 63))
    stick_up_axis: int = setting(1, "The axis that is +1 with the stick up.", (0, 63))

    def __post_init__(self) -> None:
        if len({self.pedal, self.arm, self.straighten, self.release, self.confirm}) < 5:
            raise ValueError("two actions share a button; give each its own.")


@dataclass(frozen=True)
class Robot:
    kinematics: str = setting(REQUIRED, "How the tip moves.", choices=tuple(JOINTS))
    joints: tuple[Joint, ...] = setting(REQUIRED, "'larynx-nav calibrate servos' measures them.")
    version: int = setting(1, "The file's format.", choices=(1,))
    actuator: str = setting(
        "dynamixel", "What drives the joints.", choices=("dynamixel", "external")
    )
    port: str = setting("", "The servos' serial port.")
    baud: int = setting(1_000_000, "The servos' baud rate.", choices=tuple(BAUD_CODES))
    pwm_share: float = setting(0.25, "The share of full drive that a servo may use.", (0.02, 0.6))
    buttons: Buttons = setting(Buttons(), "The operator's controls.")
    hand_eye: HandEye | None = setting(None, "'larynx-nav calibrate hand-eye' measures it.")

    def __post_init__(self) -> None:
        if self.names != JOINTS[self.kinematics]:
            wanted = " and ".join(JOINTS[self.kinematics])
            raise ValueError(f"{self.kinematics} needs the joints {wanted}, in that order.")
        if self.hand_eye and len(self.hand_eye.tendons) != len(self.joints):
            raise ValueError("hand_eye needs one tendon per joint; calibrate it again.")
        if self.actuator == "external":
            return
        if not self.port or any(None in (j.servo_id, j.neutral_ticks) for j in self.joints):
            raise ValueError("Dynamixels need a port, and a servo_id and neutral_ticks per joint.")
        if len({joint.servo_id for joint in self.joints}) < len(self.joints):
            raise ValueError("two joints share a servo_id; give each its own.")
        for joint in self.joints:
            if joint.ticks(joint.min_rad) < 0 or joint.ticks(joint.max_rad) >= TICKS_PER_TURN:
                raise ValueError(f"{joint.name} passes the servo's end; mount it nearer 2048.")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(joint.name for joint in self.joints)


def load_robot(path: Path | str) -> Robot:
    return load(Robot, Path(path))


def save_robot(robot: Robot, path: Path) -> None:
    """A file that is replaced is kept beside it, with its comments, as NAME.old.yaml and so on."""
    if path.exists():
        write_bytes(unused(path.with_stem(f"{path.stem}.old"))[0], path.read_bytes())
    save(robot, path)
