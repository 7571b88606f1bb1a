#!/usr/bin/env bash
# Builds the package with the venv's Python, which its nodes then run on.
set -eo pipefail
# shellcheck disable=SC1090
source "/opt/ros/$ROS_DISTRO/setup.bash"
cd /opt/workspace
/opt/venv/bin/python -m colcon build
