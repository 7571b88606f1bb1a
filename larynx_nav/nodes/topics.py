"""Every topic's relative name and type."""

from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, Vector3Stamped
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState, Joy, PointCloud2
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from larynx_nav.robot import Robot


class Topic(NamedTuple):
    name: str
    type: Any
    depth: int = 1  # Only the newest matters, except where a press or a fault could be missed.
    kept: bool = False  # whether a late subscriber gets what came before


SOURCE_IMAGE = Topic("image_raw", Image)
SOURCE_INFO = Topic("camera_info", CameraInfo)
IMAGE = Topic("camera/image", Image)
SMALL_IMAGE = Topic("camera/small_image", Image)
CAMERA_INFO = Topic("camera/camera_info", CameraInfo)
TARGET = Topic("glottis/target", PointCloud2)
MASK = Topic("glottis/mask", Image)
CENTROID = Topic("glottis/centroid", PointStamped)
HEADING = Topic("glottis/heading", Vector3Stamped)
JOY = Topic("joy", Joy, 10)
DECISION = Topic("controller/state", DiagnosticArray, 10)
JOURNAL = Topic("controller/journal", String, 4000, kept=True)
REQUEST = Topic("actuator/request", JointState)
COMMAND = Topic("actuator/command", JointState)
GATE = Topic("actuator/state", DiagnosticArray, 10)
JOINTS = Topic("joint_states", JointState)
OVERLAY = Topic("overlay/image", Image)
MARKERS = Topic("overlay/markers", MarkerArray)
AGA_RESULT = Topic("aga/result", DiagnosticArray)
AGA_IMAGE = Topic("aga/image", Image)
VESSELS_RESULT = Topic("vessels/result", DiagnosticArray)
VESSELS_IMAGE = Topic("vessels/image", Image)
WATCHED = Topic("watch/image", Image)
WATCHED_JPEG = Topic("watch/image/compressed", CompressedImage)
DIAGNOSTICS = Topic("/diagnostics", DiagnosticArray, 10)


def commands_to_gate(robot: Robot) -> Topic:
    """A lab's own driver takes COMMAND, so the gate then sits between REQUEST and that."""
    return REQUEST if robot.actuator == "external" else COMMAND
