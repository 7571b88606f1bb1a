"""The environment that decides who can reach the graph, and how fast frames cross it."""

import ctypes
from importlib import metadata

from larynx_nav.shipped import CONFIG

NETWORK_VARIABLE = "LARYNX_NAV_NETWORK"
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def environment(network: str) -> dict[str, str]:
    """Variables to set before rclpy starts."""
    if network == "env":
        return {NETWORK_VARIABLE: network}
    profile = str(CONFIG / "fastdds_local.xml")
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


def keep_freed_memory() -> None:
    """glibc hands large buffers back to the kernel, which then zeroes new pages for each frame."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
