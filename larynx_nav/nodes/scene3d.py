"""The tip and the target's ray for RViz: markers, and TF."""

import importlib.util
import math
from typing import Any

import cv2
import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, TransformStamped
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from larynx_nav.arrays import Array
from larynx_nav.geometry import Ray
from larynx_nav.nodes import messages, topics
from larynx_nav.nodes.base import LarynxNode
from larynx_nav.overlay.pose import SHAFT_M, TipPose

BASE_FRAME = "scope_base"
LIFETIME = Duration(nanosec=300_000_000)  # A ray must not outlive the node that drew it.


def transform(pose: TipPose, stamp: Any) -> TransformStamped:
    message = TransformStamped(header=stamp, child_frame_id=messages.OPTICAL_FRAME)
    place, turn = message.transform.translation, message.transform.rotation
    place.x, place.y, place.z = pose.lens_m.tolist()
    vector = cv2.Rodrigues(pose.optical)[0].ravel()
    half_rad = float(np.linalg.norm(vector)) / 2
    turn.x, turn.y, turn.z = (vector * np.sinc(half_rad / math.pi) / 2).tolist()
    turn.w = math.cos(half_rad)
    return message


def _marker(name: str, kind: int, points_m: list[Array], width_m: float, rgb: Ray) -> Marker:
    marker = Marker(ns=name, type=kind, lifetime=LIFETIME)
    marker.points = [Point(x=x, y=y, z=z) for x, y, z in np.array(points_m).tolist()]
    marker.scale.x = width_m
    if kind == Marker.ARROW:
        marker.scale.y, marker.scale.z = 4 * width_m, 8 * width_m
    marker.color = ColorRGBA(r=rgb[0], g=rgb[1], b=rgb[2], a=1.0)
    return marker


def markers(pose: TipPose, aim: Ray | None, stamp: Any) -> MarkerArray:
    lens_m, shaft_m = pose.lens_m, [np.array([0, 0, -SHAFT_M]), np.zeros(3)]
    drawn = [
        _marker("scope", Marker.LINE_STRIP, [*shaft_m, lens_m], 0.005, (0.8, 0.8, 0.8)),
        _marker("axis", Marker.LINE_STRIP, [lens_m, pose.along_m()], 0.0004, (1.0, 1.0, 1.0)),
        _marker("target", Marker.ARROW, [lens_m, pose.along_m(aim)], 0.001, (0.2, 0.9, 1.0))
        if aim
        else Marker(ns="target", action=Marker.DELETE),
    ]
    for marker in drawn:
        marker.header = stamp
    return MarkerArray(markers=drawn)


class Scene3D:
    def __init__(self, node: LarynxNode[Any]) -> None:
        self._node, self._markers, self._tf = node, node.advertise(topics.MARKERS), None
        if importlib.util.find_spec("tf2_msgs"):  # Every ROS has it, but there is no wheel.
            from tf2_msgs.msg import TFMessage

            # Relative, so that a simulation's frames never mix with a live graph's.
            self._tf = node.advertise(topics.Topic("tf", TFMessage, 10))

    def publish(self, pose: TipPose, aim: Ray | None) -> None:
        stamp = self._node.now()
        stamp.frame_id = BASE_FRAME
        if self._tf and self._tf.get_subscription_count():
            self._tf.publish(self._tf.msg_type(transforms=[transform(pose, stamp)]))
        if self._markers.get_subscription_count():
            self._markers.publish(markers(pose, aim, stamp))
