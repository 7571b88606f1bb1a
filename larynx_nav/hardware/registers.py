"""The X-series control table: https://emanual.robotis.com/docs/en/dxl/x/xm430-w350/"""

import math
from typing import NamedTuple


class Register(NamedTuple):
    address: int
    size: int
    signed: bool = False

    @property
    def end(self) -> int:
        return self.address + self.size

    def pack(self, value: int) -> bytes:
        return value.to_bytes(self.size, "little", signed=self.signed)

    def unpack(self, block: bytes | bytearray, block_address: int = 0) -> int:
        start = self.address - block_address
        return int.from_bytes(block[start : start + self.size], "little", signed=self.signed)


MODEL = Register(0, 2)
FIRMWARE = Register(6, 1)
ID = Register(7, 1)
BAUD = Register(8, 1)
RETURN_DELAY = Register(9, 1)
DRIVE_MODE = Register(10, 1)
OPERATING_MODE = Register(11, 1)
HOMING_OFFSET = Register(20, 4, signed=True)
PWM_LIMIT = Register(36, 2)
MAX_POSITION = Register(48, 4)
MIN_POSITION = Register(52, 4)
TORQUE = Register(64, 1)
HARDWARE_ERROR = Register(70, 1)
WATCHDOG = Register(98, 1, signed=True)
GOAL_PWM = Register(100, 2, signed=True)
PROFILE_VELOCITY = Register(112, 4)
GOAL_POSITION = Register(116, 4, signed=True)
PRESENT_POSITION = Register(132, 4, signed=True)

EEPROM_BYTES = 64  # writable only with torque off
TABLE_BYTES = 147
POSITION_MODE = 3
FULL_PWM = 885
WATCHDOG_UNIT_S = 0.02
WATCHDOG_TRIPPED = -1
WATCHDOG_FIRMWARE = 38
VELOCITY_UNIT_RAD_S = 0.229 * math.tau / 60
MODELS = {
    1020: "XM430-W350",
    1030: "XM430-W210",
    1060: "XL430-W250",
    1070: "XC430-W150",
    1190: "XL330-M077",
    1200: "XL330-M288",
}
HARDWARE_ERRORS = {
    0x01: "a supply voltage out of range",
    0x04: "overheating",
    0x08: "an encoder failure",
    0x10: "an electrical shock",
    0x20: "an overload",
}
