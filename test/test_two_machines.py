"""Two network namespaces joined by a cable, with nothing else attached to either."""

import json
import os
import subprocess
import sys
import uuid

import pytest
from samples import COMMAND

pytest.importorskip("rclpy")

# On the other machine: plain ROS with its default settings, as RViz would have.
VISITOR = """
import json, sys, time, rclpy
from sensor_msgs.msg import Image, JointState, Joy
from std_srvs.srv import Trigger
rclpy.init()
node, pictures = rclpy.create_node("visitor", namespace="sim"), []
node.create_subscription(Image, "watch/image", pictures.append, 1)
joy = node.create_publisher(Joy, "joy", 1)
command = node.create_publisher(JointState, "actuator/command", 1)
arm = node.create_client(Trigger, "actuator/arm")
end_s, presses = time.monotonic() + float(sys.argv[1]), 0
while time.monotonic() < end_s and len(pictures) < 15:
    presses += 1
    message = Joy(buttons=[1, presses % 2, 0, 0, 0], axes=[1.0, 1.0])
    message.header.stamp = node.get_clock().now().to_msg()
    joy.publish(message)
    command.publish(JointState(header=message.header, name=["bend", "roll"], position=[1.0, 1.0]))
    arm.call_async(Trigger.Request())
    rclpy.spin_once(node, timeout_sec=0.05)
print(json.dumps({
    "pictures": len(pictures),
    "nodes": sorted(node.get_node_names()),
    "reached": [arm.service_is_ready(), *(p.get_subscription_count() for p in (joy, command))],
}))
"""


@pytest.fixture
def machines():
    names = [f"larynx_{uuid.uuid4().hex[:8]}" for _ in range(2)]

    def ip(command):
        subprocess.run(["ip", *command.split()], check=True, capture_output=True)

    try:
        ip(f"netns add {names[0]}")
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("making a network namespace needs iproute2, and root")
    try:
        ip(f"netns add {names[1]}")
        ip(f"link add cable netns {names[0]} type veth peer name cable netns {names[1]}")
        for number, name in enumerate(names, 1):
            ip(f"-n {name} address add 192.0.2.{number}/24 dev cable")
            for step in ("link set lo up", "link set cable up", "route add 224.0.0.0/4 dev cable"):
                ip(f"-n {name} {step}")
        yield [["ip", "netns", "exec", name] for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


@pytest.mark.parametrize(("network", "wait_s"), [("watch", 40), ("local", 4)])
def test_another_machine_can_only_watch_and_only_if_asked(machines, tmp_path, network, wait_s):
    (params := tmp_path / "params.yaml").write_text("simulator: {operator: false}")
    command = [
        *machines[0],
        *COMMAND,
        "up",
        "source:=sim",
        f"network:={network}",
        f"params:={params}",
    ]
    plain = {k: v for k, v in os.environ.items() if not k.startswith(("FAST", "ROS_AUTO"))}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as up:
        try:
            next(line for line in up.stderr if "Running on" in line)
            visit = [*machines[1], sys.executable, "-c", VISITOR, str(wait_s)]
            seen = json.loads(subprocess.check_output(visit, env=plain, timeout=90))
        finally:
            up.terminate()
            log = up.stderr.read()
    watching = network == "watch"
    assert seen["pictures"] == 15 * watching
    assert seen["nodes"] == ["visitor", "watch"][: 1 + watching]
    assert not any(seen["reached"])
    assert "ready" not in log
    assert "torque is off" in log
