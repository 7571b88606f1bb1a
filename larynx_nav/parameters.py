"""Every node's parameters: type, default, bounds and description."""

from dataclasses import dataclass

from larynx_nav.settings import setting

BACKENDS = ("auto", "tensorrt", "cuda", "cpu", "cpu_fp32")


@dataclass(frozen=True)
class CameraSettings:
    source: str = setting("/dev/video0", "A device, video, folder, URL, bag, or 'topic'.")
    scope: str = setting("", "The scope profile. Empty: the picture is found by itself.")
    topic: str = setting("", "The image topic to take, live (default image_raw) or from a bag.")
    width_px: int = setting(0, "The width to ask of a device. 0: as it is.", (0, 8192))
    height_px: int = setting(0, "The height to ask of a device. 0: as it is.", (0, 8192))
    pixel_format: str = setting("", "The FOURCC to ask of a device, such as MJPG. Empty: as it is.")
    rate_hz: float = setting(0.0, "The rate to ask of a device, or play a folder at.", (0, 240))
    loop: bool = setting(False, "Play a recording again when it ends.")
    recorded: bool = setting(
        False, "Send nothing until the recorder listens. record:= turns it on."
    )

    def __post_init__(self) -> None:
        if len(self.pixel_format) not in (0, 4):
            raise ValueError("pixel_format must be four characters, such as MJPG or YUYV.")


@dataclass(frozen=True)
class GlottisSettings:
    model: str = setting("", "An ONNX model from 'larynx-nav export'. Empty: the shipped one.")
    backend: str = setting("auto", "What runs the model.", choices=BACKENDS)
    threads: int = setting(1, "CPU threads for the model.", (1, 64))
    confirm_frames: int = setting(3, "Frames in a row before a target is believed.", (2, 15))


@dataclass(frozen=True)
class ControllerSettings:
    robot: str = setting("", "The robot file. Empty: guide the operator, and move nothing.")
    calibrate: bool = setting(False, "Measure hand-eye into the robot file instead of steering.")
    stale_s: float = setting(0.15, "Hold when the newest frame is older than this.", (0.05, 0.25))
    box_only_s: float = setting(2.0, "How long to follow the box of closed folds.", (0.1, 5))
    aligned_deg: float = setting(3.0, "The largest error at which to advance.", (0.5, 5))
    journal: bool = setting(False, "Publish every input, for 'replay'. record:= turns it on.")


@dataclass(frozen=True)
class ActuatorSettings:
    robot: str = setting("", "The robot file.")
    simulated_port: str = setting("", "The simulator's pseudo-terminal, in place of the port.")
    engagement_s: float = setting(60.0, "The longest that the pedal may stay down.", (1, 180))


@dataclass(frozen=True)
class PedalSettings:
    robot: str = setting("", "The robot file, whose buttons.device is read.")


@dataclass(frozen=True)
class OverlaySettings:
    banner: str = setting("", "What the picture is.", choices=("", "REPLAY", "SIMULATION"))
    robot: str = setting("", "The robot file, for the travel that is left.")
    video: str = setting("", "A new video file to write the overlay to.")


@dataclass(frozen=True)
class AgaSettings:
    model: str = setting("", "An angle model from 'larynx-nav export'. Empty: the shipped one.")
    glottis_model: str = setting("", "The detector that finds the larynx for it; set by model:=.")
    backend: str = setting("auto", "What runs the models.", choices=BACKENDS)
    rate_hz: float = setting(
        10.0, "The most frames a second to analyse when streaming.", (0.1, 240)
    )


@dataclass(frozen=True)
class VesselsSettings:
    model: str = setting("", "A vessel model from 'larynx-nav train'. Empty: the shipped one.")
    rate_hz: float = setting(2.0, "The most frames a second to analyse when streaming.", (0.1, 240))


@dataclass(frozen=True)
class WatchSettings:
    raw_rate_hz: float = setting(
        8.0, "The most uncompressed pictures a second, 1.3 MB each.", (0.1, 60)
    )


@dataclass(frozen=True)
class RecorderSettings:
    folder: str = setting("", "The folder that gets a new bag.")
    setup: str = setting("", "Every node's parameters, as JSON, to store beside the bag.")
    pictures: str = setting(
        "auto",
        "How they are stored. auto: raw up to 640x480, and JPEG above.",
        choices=("auto", "raw", "jpeg"),
    )


@dataclass(frozen=True)
class SimulatorSettings:
    port: str = setting("", "Where to link the servos' pseudo-terminal.")
    robot: str = setting("", "The robot file, for its kinematics and buttons.")
    calibrate: bool = setting(False, "Clamp the shaft in front of a still larynx.")
    seed: int = setting(1, "Draws the anatomy, the light and the start.", (0, 2**31 - 1))
    start_deg: float = setting(28.0, "How far off the glottis the tip starts.", (0, 60))
    width_px: int = setting(400, "The frame's width.", (64, 1920))
    height_px: int = setting(400, "The frame's height.", (64, 1080))
    rate_hz: float = setting(30.0, "Frames per second.", (10, 120))
    operator: bool = setting(True, "Work the pedal and buttons. False: your own joy does.")
    feed_mm_s: float = setting(12.0, "How fast the operator feeds when told to.", (0, 50))
    summary: str = setting("", "A JSON file for the outcome, written when the trial ends.")


NODES: dict[str, type] = {
    "camera": CameraSettings,
    "glottis": GlottisSettings,
    "controller": ControllerSettings,
    "actuator": ActuatorSettings,
    "pedal": PedalSettings,
    "overlay": OverlaySettings,
    "aga": AgaSettings,
    "vessels": VesselsSettings,
    "watch": WatchSettings,
    "recorder": RecorderSettings,
    "simulator": SimulatorSettings,
}
