"""The environment that decides who can reach the graph, and how fast frames cross it."""

import ctypes
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from xml.etree import ElementTree

from larynx_nav.shipped import CONFIG

NETWORK_VARIABLE = "LARYNX_NAV_NETWORK"
PROFILE = CONFIG / "fastdds_local.xml"
# Shared memory is all touched at the start, so each node gets only what its pictures need. A node
# that moves the tip gets none: a frozen reader can hold a lock there, and stall the writer for 1 s.
SEGMENTS_MIB = {
    "camera": 48,
    "simulator": 64,
    "aga": 4,
    "vessels": 4,
    "recorder": 1,
    "controller": 0,
    "actuator": 0,
    "pedal": 0,
}
OTHER_SEGMENT_MIB = 8
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_XML = "http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles"


def environment(network: str, profile: str = str(PROFILE)) -> dict[str, str]:
    """Variables to set before rclpy starts."""
    if network == "env":
        return {NETWORK_VARIABLE: network}
    # Kilted renamed the variable, and fails to load a profile that is named in both.
    renamed = any(int(d.version.split(".")[0]) >= 9 for d in metadata.distributions(name="rclpy"))
    return {
        NETWORK_VARIABLE: network,
        # The profile is what confines the graph, and no other middleware would read it.
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        "FASTRTPS_DEFAULT_PROFILES_FILE": "" if renamed else profile,
        "FASTDDS_DEFAULT_PROFILES_FILE": profile if renamed else "",
        # ROS's own localhost switches add transports with the small segment, which from Iron on
        # listen on every interface. They are told to leave the profile alone.
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "ROS_LOCALHOST_ONLY": "",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        "FASTDDS_ENVIRONMENT_FILE": "",
    }


def _profile(segment_mib: float, reachable: bool) -> bytes:
    """The shipped profile with another segment.

    `reachable` lifts the binding to 127.0.0.1, and adds multicast discovery.
    """
    root = ElementTree.parse(PROFILE).getroot()

    def find(path: str) -> ElementTree.Element:
        found = root.find(f".//{path}", {"": _XML})
        assert found is not None
        return found

    segment_bytes = round(segment_mib * 2**20)
    find("segment_size").text = str(segment_bytes)
    find("maxMessageSize").text = str(min(segment_bytes, int(find("maxMessageSize").text or 0)))
    if not segment_bytes:
        for parent in ("transport_descriptors", "userTransports"):
            del find(parent)[0]
    if reachable:
        find("interfaceWhiteList/..").remove(find("interfaceWhiteList"))
        find("builtin").remove(find("metatrafficUnicastLocatorList"))
        group = f'<locator xmlns="{_XML}"><udpv4><address>239.255.0.1</address></udpv4></locator>'
        find("initialPeersList").append(ElementTree.fromstring(group))
    ElementTree.register_namespace("", _XML)
    return ElementTree.tostring(root)


@contextmanager
def tailored(node: str, segment_mib: float | None = None) -> Iterator[dict[str, str]]:
    """One node's variables, good until the block ends; its node must have been made by then.

    Only the watch node is ever reachable from another machine, and only if it was asked for.
    """
    network = os.environ.get(NETWORK_VARIABLE, "local")
    segment_mib = segment_mib or SEGMENTS_MIB.get(node, OTHER_SEGMENT_MIB)
    with tempfile.NamedTemporaryFile(prefix="larynx_nav_", suffix=".xml") as file:
        file.write(_profile(segment_mib, node == network == "watch"))
        file.flush()
        yield environment(network, file.name)


def keep_freed_memory() -> None:
    """glibc hands large buffers back to the kernel, which then zeroes new pages for each frame."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def return_freed_memory() -> None:
    """For after work whose buffers will not be wanted again soon."""
    ctypes.CDLL(None).malloc_trim(0)
