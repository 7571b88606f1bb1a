"""A driver of your own in place of ours: the whole contract, here on the official Dynamixel SDK.

Set `actuator: external` in the robot file, start the graph, then, in the graph's namespace:

    python3 external_driver.py /dev/ttyUSB0 --ros-args -r __ns:=/

Replace `Motors` with your hardware. The rest is the contract in docs/interfaces.md.
"""

import math
import sys
import time

import rclpy
from dynamixel_sdk import PacketHandler, PortHandler
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from sensor_msgs.msg import JointState

SERVO_IDS = {"bend": 1, "roll": 2}
TIMEOUT_S = 0.2
TORQUE, GOAL, PRESENT = 64, 116, 132
NEUTRAL_TICKS, TICKS_PER_RAD = 2048, 4096 / math.tau


class Motors:
    def __init__(self, path: str) -> None:
        self.port, self.packets = PortHandler(path), PacketHandler(2.0)
        self.port.openPort()
        self.powered = False

    def power(self, on: bool) -> None:
        if on != self.powered:
            for servo_id in SERVO_IDS.values():
                self.packets.write1ByteTxRx(self.port, servo_id, TORQUE, int(on))
            self.powered = on

    def move(self, name: str, position_rad: float) -> None:
        ticks = round(NEUTRAL_TICKS + position_rad * TICKS_PER_RAD)
        self.packets.write4ByteTxRx(self.port, SERVO_IDS[name], GOAL, ticks)

    def position_rad(self, name: str) -> float | None:
        ticks, failure, _ = self.packets.read4ByteTxRx(self.port, SERVO_IDS[name], PRESENT)
        return None if failure else (ticks - NEUTRAL_TICKS) / TICKS_PER_RAD


class Driver(Node):
    def __init__(self, motors: Motors) -> None:
        super().__init__("external_driver")
        self.motors, self.commanded_s = motors, math.inf
        self.create_subscription(JointState, "actuator/command", self.on_command, 1)
        self.joints = self.create_publisher(JointState, "joint_states", 1)
        self.create_timer(0.02, self.tick)

    def on_command(self, command: JointState) -> None:
        stamp_s = command.header.stamp.sec + command.header.stamp.nanosec / 1e9
        if abs(time.time() - stamp_s) > 2 or not all(map(math.isfinite, command.position)):
            return  # A bag is playing, or the sender is broken.
        self.motors.power(bool(command.name))  # No joints means: let go.
        for name, position_rad in zip(command.name, command.position, strict=True):
            self.motors.move(name, position_rad)
        self.commanded_s = time.monotonic()

    def tick(self) -> None:
        positions = [self.motors.position_rad(name) for name in SERVO_IDS]
        if None in positions:
            return  # Silence makes the graph stop; a made-up position would not.
        state = JointState(name=list(SERVO_IDS), position=positions)
        state.header.stamp = self.get_clock().now().to_msg()
        self.joints.publish(state)
        if self.motors.powered and time.monotonic() - self.commanded_s > TIMEOUT_S:
            for name, position_rad in zip(state.name, state.position, strict=True):
                self.motors.move(name, position_rad)
            self.commanded_s = math.inf


if __name__ == "__main__":
    rclpy.init()
    driver = Driver(Motors(sys.argv[1]))
    try:
        rclpy.spin(driver)
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    finally:
        driver.motors.port.is_using = False  # The SDK stays busy after an interrupted call.
        driver.motors.power(False)
