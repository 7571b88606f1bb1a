"""A USB foot switch or gamepad, read through Linux's event interface."""

import fcntl
import os
import select
import struct
from contextlib import suppress
from pathlib import Path

from larynx_nav.errors import LarynxNavError

EVENT = struct.Struct("llHHi")  # struct input_event: time, type, code, value
EV_SYN, EV_KEY, EV_ABS = 0, 1, 3
SYN_DROPPED, KEY_REPEAT = 3, 2
_ABS_INFO = struct.Struct("6i")  # struct input_absinfo: value, minimum, maximum, ...
_EVIOCGABS, _EVIOCGRAB = 0x80184540, 0x40044590
BUTTON_COUNT, AXIS_COUNT = 0x300, 0x40


def devices_found() -> str:
    return ", ".join(map(str, sorted(Path("/dev/input/by-id").glob("*event*")))) or "none"


class InputDevice:
    """`buttons` and `axes` are indexed by event code. Left and up are positive, as in joy."""

    def __init__(self, path: str) -> None:
        try:
            self._file = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        except OSError as error:
            raise LarynxNavError(
                f"Cannot open the pedal {path} ({error.strerror}); plug it in and join the input "
                f"group (found: {devices_found()})."
            ) from error
        # A foot switch is a keyboard, and would otherwise type into the focused window.
        with suppress(OSError):
            fcntl.ioctl(self._file, _EVIOCGRAB, 1)
        self._let_go()

    def _let_go(self) -> None:
        self.buttons, self.axes = [0] * BUTTON_COUNT, [0.0] * AXIS_COUNT

    def _share(self, axis: int, value: int) -> float:
        _, low, high, *_ = _ABS_INFO.unpack(
            fcntl.ioctl(self._file, _EVIOCGABS + axis, bytes(_ABS_INFO.size))
        )
        return (low + high - 2 * value) / max(high - low, 1)

    def poll(self) -> bool:
        """Takes in what has happened. False once the device has gone, with everything let go."""
        try:
            while data := os.read(self._file, 64 * EVENT.size):
                for *_, kind, code, value in EVENT.iter_unpack(data):
                    if kind == EV_KEY and value != KEY_REPEAT:
                        self.buttons[code] = value
                    elif kind == EV_ABS:
                        self.axes[code] = self._share(code, value)
                    elif (kind, code) == (EV_SYN, SYN_DROPPED):  # A release may have been lost.
                        self._let_go()
        except BlockingIOError:
            return True
        except OSError:
            pass
        self._let_go()
        return False

    def next_press(self, timeout_s: float) -> int:
        """Waits for a button to go down and up again, and returns its code."""
        code = None
        while select.select([self._file], [], [], timeout_s)[0] and self.poll():
            if any(self.buttons):
                code = self.buttons.index(1)
            elif code is not None:
                return code
        raise LarynxNavError("No button was pressed; check that this is the right device.")

    def close(self) -> None:
        os.close(self._file)
