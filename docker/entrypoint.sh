#!/usr/bin/env bash
set -e
# shellcheck disable=SC1091
source /opt/workspace/install/setup.bash
exec "$@"
