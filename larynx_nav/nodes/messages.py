"""Core values as standard messages. `larynx_nav.wire` reads them back."""

import array
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from sensor_msgs.msg import (
    CameraInfo,
    CompressedImage,
    Image,
    JointState,
    Joy,
    PointCloud2,
    PointField,
)
from std_msgs.msg import Header

from larynx_nav.arrays import Array
from larynx_nav.control.controls import ACTIONS, Controls
from larynx_nav.control.status import Decision, GateStatus, Mode, Positions, State
from larynx_nav.frames.encodings import to_bgr
from larynx_nav.frames.optics import Optics
from larynx_nav.robot import Buttons
from larynx_nav.target import Target
from larynx_nav.wire import TARGET_FIELDS, pack_target, values_of

OPTICAL_FRAME = "scope_optical"
_FIELDS = [
    PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
    for index, name in enumerate(TARGET_FIELDS)
]


def header(time_ns: int, frame_id: str = "") -> Header:
    return Header(stamp=Time(sec=time_ns // 10**9, nanosec=time_ns % 10**9), frame_id=frame_id)


def _bytes(data: Any) -> "array.array[int]":
    # Humble checks any other type one element at a time: 64 ms for a 640x480 frame.
    typed = array.array("B")
    typed.frombytes(data)
    return typed


def image(pixels: Array, stamp: Header) -> Image:
    height, width = pixels.shape[:2]
    encoding = "bgr8" if pixels.ndim == 3 else "mono8"
    message = Image(header=stamp, height=height, width=width, encoding=encoding)
    message.step, message.data = pixels.size // height, _bytes(np.ascontiguousarray(pixels).ravel())
    return message


def compressed(picture: Image, quality: int) -> CompressedImage:
    jpeg = cv2.imencode(".jpg", to_bgr(picture), (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
    return CompressedImage(
        header=picture.header, format="bgr8; jpeg compressed bgr8", data=_bytes(jpeg)
    )


def camera_info(optics: Optics, stamp: Header) -> CameraInfo:
    return CameraInfo(
        header=stamp,
        width=optics.size_px[0],
        height=optics.size_px[1],
        distortion_model=optics.model,
        d=list(optics.distortion),
        k=optics.matrix.ravel(),
        r=np.eye(3).ravel(),
        p=np.column_stack([optics.matrix, np.zeros(3)]).ravel(),
    )


def target(value: Target, stamp: Header) -> PointCloud2:
    data = pack_target(value)
    message = PointCloud2(header=stamp, height=1, width=1, fields=_FIELDS, data=_bytes(data))
    message.point_step = message.row_step = len(data)
    message.is_dense = value.centroid is not None
    return message


def joint_state(names: Sequence[str], positions: Positions, stamp: Header) -> JointState:
    return JointState(header=stamp, name=list(names), position=[float(p) for p in positions])


def joy(controls: Controls, layout: Buttons, stamp: Header) -> Joy:
    buttons = [0] * (1 + max(getattr(layout, action) for action in ACTIONS))
    for action in controls.down:
        buttons[getattr(layout, action)] = 1
    axes = [0.0] * (1 + max(layout.stick_left_axis, layout.stick_up_axis))
    axes[layout.stick_left_axis], axes[layout.stick_up_axis] = -controls.stick[0], controls.stick[1]
    return Joy(header=stamp, buttons=buttons, axes=axes)


def diagnostic(
    name: str, level: bytes, text: str, values: dict[str, Any], stamp: Header
) -> DiagnosticArray:
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    status = DiagnosticStatus(name=name, level=level, message=text, values=pairs)
    return DiagnosticArray(header=stamp, status=[status])


def state(
    value: Decision | GateStatus, stamp: Header, frame_s: float | None = None
) -> DiagnosticArray:
    """`frame_s` is the stamp of the frame that has just led to this decision."""
    values = values_of(value)
    if frame_s is not None:
        values["latency_s"] = round(stamp.stamp.sec + stamp.stamp.nanosec / 1e9 - frame_s, 6)
    name = value.state if isinstance(value, Decision) else value.mode
    level = DiagnosticStatus.ERROR if name in (State.FAULT, Mode.FAULT) else DiagnosticStatus.OK
    return diagnostic(name.value, level, value.reason, values, stamp)
