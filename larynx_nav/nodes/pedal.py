"""Publishes a wired foot switch or gamepad as joy."""

from contextlib import suppress

from larynx_nav.control.controls import ACTIONS
from larynx_nav.errors import LarynxNavError
from larynx_nav.hardware.evdev import InputDevice
from larynx_nav.nodes import topics
from larynx_nav.nodes.base import LarynxNode
from larynx_nav.parameters import PedalSettings
from larynx_nav.robot import load_robot

PERIOD_S = 0.015


class PedalNode(LarynxNode[PedalSettings]):
    def __init__(self) -> None:
        super().__init__("pedal", PedalSettings)
        layout = load_robot(self.settings.robot).buttons
        self._path = layout.device
        self._buttons = 1 + max(getattr(layout, action) for action in ACTIONS)
        self._axes = 1 + max(layout.stick_left_axis, layout.stick_up_axis)
        self._device: InputDevice | None = InputDevice(self._path)
        self._joy = self.advertise(topics.JOY)
        self.every(PERIOD_S, self._poll)

    def _poll(self) -> None:
        if self._device is None:
            self.complain(f"The pedal {self._path} was unplugged; plug it in again.")
            with suppress(LarynxNavError):
                self._device = InputDevice(self._path)
            return
        device, present = self._device, self._device.poll()
        buttons, axes = device.buttons[: self._buttons], device.axes[: self._axes]
        self._joy.publish(topics.JOY.type(header=self.now(), buttons=buttons, axes=axes))
        if not present:
            device.close()
            self._device = None
